//! One HTML page that shows an estimate, and works offline.

mod series;

use crate::calendar::{Calendar, timestamp};
use crate::household::Household;
use crate::ledger::Ledger;
use jiff::tz::TimeZone;
use nilm_core::{Estimate, Result, write_atomically};
use nilm_eval::{Report, Scorer};
use serde_json::json;
use series::Series;
use std::path::Path;

/// A page that opens with the [`Breakdown`](crate::Breakdown) and how far to trust it. Below that are
/// the energy by day, the power over time, the runs and, where there are submeters, the scores.
///
/// It takes an estimate whole or in consecutive pieces. Long ones are averaged down as they come.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    ledger: Ledger,
    series: Series,
    scorer: Scorer,
}

impl Page {
    /// An empty page without prices, whose times and days are those of `zone`.
    pub fn new(title: impl Into<String>, zone: TimeZone) -> Self {
        Self::of(title.into(), Ledger::new(Calendar { zone, tariff: None }))
    }

    /// An empty page with a household's zone and prices.
    ///
    /// # Errors
    /// Those of [`Household::ledger`].
    pub fn for_household(title: impl Into<String>, household: &Household) -> Result<Self> {
        Ok(Self::of(title.into(), household.ledger()?))
    }

    fn of(title: String, ledger: Ledger) -> Self {
        Self { title, ledger, series: Series::default(), scorer: Scorer::default() }
    }

    /// Adds an estimate, or its next piece. The truth is its recording's submeters.
    ///
    /// # Errors
    /// Those of [`Ledger::add`].
    pub fn add(&mut self, estimate: &Estimate) -> Result<()> {
        self.ledger.add(estimate)?;
        self.series.add(estimate);
        self.scorer.add(estimate);
        Ok(())
    }

    /// The scores that the page shows.
    ///
    /// # Errors
    /// Those of [`Scorer::report`].
    pub fn scores(&self) -> Result<Report> {
        self.scorer.report()
    }

    /// The whole page.
    pub fn to_html(&self) -> String {
        let breakdown = self.ledger.breakdown();
        let data = json!({
            "title": self.title,
            "headline": breakdown.headline(),
            "breakdown": breakdown,
            "offsets": self.offsets(),
            "power": self.series.to_json(),
            "scores": self.scores().ok().map(|report| report.appliances),
        });
        format!(
            include_str!("../../page/page.html"),
            style = include_str!("../../page/page.css"),
            // Without `<`, no name can end the element that holds the data.
            data = data.to_string().replace('<', "\\u003c"),
            plotly = plotly_script(),
            text_script = concat!(
                include_str!("../../page/common.js"),
                include_str!("../../page/summary.js"),
                include_str!("../../page/tables.js"),
            ),
            chart_script = concat!(
                include_str!("../../page/time.js"),
                include_str!("../../page/plot.js"),
                include_str!("../../page/energy.js"),
                include_str!("../../page/gestures.js"),
                include_str!("../../page/power.js"),
            ),
        )
    }

    /// Writes the page, atomically.
    ///
    /// # Errors
    /// [`Error::Io`](nilm_core::Error::Io).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |out| out.write_all(self.to_html().as_bytes()))
    }

    /// The zone's offset at the start and from each change on, in seconds. So no browser needs to know the zone.
    fn offsets(&self) -> Vec<(i64, i32)> {
        let zone = &self.ledger.calendar.zone;
        let span = self.series.span();
        let start = timestamp(span.start);
        let changes = zone.following(start).map(|change| change.timestamp());
        let times = [start].into_iter().chain(changes.take_while(|&time| time <= timestamp(span.end)));
        times.map(|time| (time.as_second(), zone.to_offset(time).seconds())).collect()
    }
}

fn plotly_script() -> String {
    let compressed = include_bytes!(concat!(env!("OUT_DIR"), "/plotly.html.gz"));
    std::io::read_to_string(flate2::read::GzDecoder::new(&compressed[..])).expect("the build script wrote it")
}
