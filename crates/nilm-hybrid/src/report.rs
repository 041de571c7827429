use nilm_nn::Training;
use nilm_window::Fault;
use std::fmt;

/// The most faults of one recording that are printed.
const SHOWN: usize = 10;

/// What a fit did, and what it left out. It prints the latter and its notes, one line each.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FitReport {
    /// The meter faults that were not trained on, for each recording.
    pub faults: Vec<Vec<Fault>>,
    /// The channels that the model does not use, each with the reason.
    pub unused: Vec<(String, &'static str)>,
    /// What the fit chose that its user may not expect.
    pub notes: Vec<String>,
    /// How each network's training went.
    pub trainings: Vec<Training>,
}

impl fmt::Display for FitReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, faults) in (1..).zip(&self.faults) {
            let shown = faults.iter().filter(|fault| fault.kind.is_whole_channel()).count().max(SHOWN);
            for fault in faults.iter().take(shown) {
                writeln!(f, "left out of recording {number}: {fault}")?;
            }
            if faults.len() > shown {
                writeln!(f, "left out of recording {number}: {} more faults", faults.len() - shown)?;
            }
        }
        for (channel, reason) in &self.unused {
            writeln!(f, "not used: `{channel}` {reason}")?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}
