use crate::metrics::Scores;
use serde::{Deserialize, Serialize};
use std::fmt;

/// One appliance's scores, beside those of two constant guesses on the same rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ApplianceReport {
    /// The appliance.
    pub name: String,
    /// The threshold behind recall, precision and F1.
    pub on_watts: f32,
    /// The rows that had both a truth and an estimate.
    pub rows: usize,
    /// The model's scores.
    pub model: Scores,
    /// The model's absolute error in each UTC day's energy, summed, over the true energy. Guessing 0 W
    /// scores 1. This is the score for coarse data, in which a run's exact time cannot be known.
    #[serde(default)]
    pub daily_error: Option<f64>,
    /// The scores of always guessing 0 W.
    pub always_off: Scores,
    /// The scores of always guessing the true mean of these rows.
    pub mean: Scores,
}

/// A model's scores on one recording. It prints as a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Every appliance of the model. One that the recording does not meter has no rows.
    pub appliances: Vec<ApplianceReport>,
}

impl Report {
    /// The model's scores, averaged over the appliances for which each is defined.
    pub fn average(&self) -> Scores {
        Scores::average(self.appliances.iter().map(|appliance| appliance.model))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.appliances.iter().map(|appliance| appliance.name.chars().count()).fold(9, usize::max);
        write!(f, "{:width$}", "appliance")?;
        for title in ["on above", "recall", "precision", "F1", "SAE", "daily", "EA", "MAE", "MAE off", "MAE mean"] {
            write!(f, " {title:>9}")?;
        }
        for ApplianceReport { name, on_watts, rows, model, daily_error, always_off, mean } in &self.appliances {
            write!(f, "\n{name:width$} {on_watts:>7.0} W")?;
            if *rows == 0 {
                write!(f, " has no submeter readings in this recording")?;
                continue;
            }
            let ratios = [model.recall, model.precision, model.f1, model.sae, *daily_error, model.ea]
                .map(|score| score.map(|s| format!("{s:.3}")));
            let errors = [model.mae, always_off.mae, mean.mae].map(|score| score.map(|s| format!("{s:.1} W")));
            for cell in ratios.iter().chain(&errors) {
                write!(f, " {:>9}", cell.as_deref().unwrap_or("undefined"))?;
            }
        }
        Ok(())
    }
}
