use serde::Serialize;
use std::fmt;

/// What reading did to a file's rows. It prints the counts that are not zero, one line each.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ReadReport {
    /// The layout that was recognised.
    pub layout: String,
    /// The data rows that were read.
    pub rows: usize,
    /// Rows whose time was before that of the row above.
    pub sorted: usize,
    /// Rows that repeated a time. The values for one time are averaged.
    pub merged: usize,
    /// Cells that were empty or marked as missing.
    pub missing: usize,
    /// Holes in the mains that are short enough to bridge.
    pub bridged: usize,
    /// Holes in the mains that stay gaps.
    pub gaps: usize,
    /// Lines that were skipped: titles, repeated headers, and a cut-off last line.
    pub skipped_lines: usize,
    /// Hourly statistics that came before a Home Assistant history, and were dropped.
    pub hourly_statistics: usize,
    /// Counter readings that fell and came back, and were dropped.
    pub counter_glitches: usize,
    /// Times that a counter started again from zero.
    pub counter_resets: usize,
    /// Whether times had no offset and no zone was given, so that they were taken as UTC.
    pub assumed_utc: bool,
    /// The columns that feed no channel.
    pub ignored_columns: Vec<String>,
}

impl fmt::Display for ReadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.sorted, "rows out of order, sorted"),
            (self.merged, "rows repeating a time, averaged"),
            (self.missing, "missing values"),
            (self.bridged, "short holes, bridged"),
            (self.gaps, "gaps"),
            (self.skipped_lines, "title, repeated or cut-off lines, skipped"),
            (self.hourly_statistics, "hourly statistics, dropped"),
            (self.counter_glitches, "counter glitches, dropped"),
            (self.counter_resets, "counter resets"),
        ];
        counts.iter().filter(|(count, _)| *count > 0).try_for_each(|(count, what)| writeln!(f, "{what}: {count}"))?;
        if self.assumed_utc {
            writeln!(f, "times have no zone, and were taken as UTC")?;
        }
        if !self.ignored_columns.is_empty() {
            writeln!(f, "ignored columns: {}", self.ignored_columns.join(", "))?;
        }
        Ok(())
    }
}
