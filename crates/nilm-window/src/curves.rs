use crate::windows::Windows;
use nilm_core::{Recording, Result};

/// An appliance is active in a curve whose power spans this much.
const ACTIVE_WATTS: f32 = 30.0;

/// Labelled power curves for a classifier, borrowed from a recording. None crosses a gap.
#[derive(Clone, Debug, Default)]
pub struct Curves<'a> {
    /// Each curve.
    pub watts: Vec<&'a [f32]>,
    /// Each curve's appliance.
    pub labels: Vec<&'a str>,
}

impl<'a> Curves<'a> {
    /// Each submeter's windows of `length` rows, `stride` apart, in which its power spans 30 W or more.
    ///
    /// # Errors
    /// Those of [`Windows::new`].
    pub fn of_appliances(recording: &'a Recording, length: usize, stride: usize) -> Result<Self> {
        let is_active = |(watts, _): &(&[f32], &str)| {
            let (low, high) =
                watts.iter().fold((f32::MAX, f32::MIN), |(low, high), &watts| (low.min(watts), high.max(watts)));
            high - low >= ACTIVE_WATTS
        };
        Ok(Windows::new(recording, length, stride)?
            .starts()
            .flat_map(|start| complete(recording, start, length))
            .filter(is_active)
            .collect())
    }

    /// The mains' windows, each labelled with the submeter that used the most energy in it.
    ///
    /// # Errors
    /// Those of [`Windows::new`].
    pub fn of_mains(recording: &'a Recording, length: usize, stride: usize) -> Result<Self> {
        let label = |start: usize| {
            let energies = complete(recording, start, length)
                .map(|(watts, name)| (watts.iter().copied().map(f64::from).sum::<f64>(), name));
            Some((&recording.mains()[start..start + length], energies.max_by(|a, b| a.0.total_cmp(&b.0))?.1))
        };
        Ok(Windows::new(recording, length, stride)?.starts().filter_map(label).collect())
    }

    /// Each curve with its label.
    pub fn iter(&self) -> impl Iterator<Item = (&'a [f32], &'a str)> {
        self.watts.iter().copied().zip(self.labels.iter().copied())
    }
}

impl<'a> FromIterator<(&'a [f32], &'a str)> for Curves<'a> {
    fn from_iter<I: IntoIterator<Item = (&'a [f32], &'a str)>>(pairs: I) -> Self {
        let (watts, labels) = pairs.into_iter().unzip();
        Self { watts, labels }
    }
}

/// The submeters that have every value in a window.
fn complete(recording: &Recording, start: usize, length: usize) -> impl Iterator<Item = (&[f32], &str)> {
    let windows = recording.submeters().map(move |(name, watts)| (&watts[start..start + length], name));
    windows.filter(|(watts, _)| !watts.iter().any(|watts| watts.is_nan()))
}
