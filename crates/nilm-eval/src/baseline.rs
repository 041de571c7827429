use ndarray::Array2;
use nilm_core::{Appliance, Disaggregator, Error, Estimate, Recording, Result};
use nilm_window::Usage;
use std::ops::Range;

/// A disaggregator that gives each appliance one constant power. A useful model beats it.
#[derive(Clone, Debug)]
pub struct Baseline {
    appliances: Vec<Appliance>,
    watts: Vec<f32>,
}

impl Baseline {
    /// Every appliance that is ever on in `recordings` is always off.
    ///
    /// # Errors
    /// [`Error::Data`] if no appliance is ever on.
    pub fn off(recordings: &(impl AsRef<[Recording]> + ?Sized)) -> Result<Self> {
        Self::mean(recordings).map(|mean| Self { watts: vec![0.0; mean.watts.len()], ..mean })
    }

    /// Every appliance that is ever on in `recordings` always draws its mean power in them.
    ///
    /// # Errors
    /// [`Error::Data`] if no appliance is ever on.
    pub fn mean(recordings: &(impl AsRef<[Recording]> + ?Sized)) -> Result<Self> {
        let houses = recordings.as_ref();
        let fit = |name: &&str| {
            let readings = || houses.iter().filter_map(|house| house.submeter(name)).flatten().copied();
            let known = || readings().filter(|watts| !watts.is_nan());
            let appliance = Appliance { name: name.to_string(), on_watts: Usage::find(known())?.on_watts };
            Some((appliance, (known().map(f64::from).sum::<f64>() / known().count() as f64) as f32))
        };
        let names = Recording::submeter_names(houses);
        let (appliances, watts): (Vec<_>, _) = names.iter().filter_map(fit).unzip();
        if appliances.is_empty() {
            return Err(Error::data(
                "submeters",
                format!("a baseline needs one that is sometimes on, found {names:?}"),
            ));
        }
        Ok(Self { appliances, watts })
    }
}

impl Disaggregator for Baseline {
    fn appliances(&self) -> &[Appliance] {
        &self.appliances
    }

    fn disaggregate_rows(&self, recording: &Recording, rows: Range<usize>) -> Result<Estimate> {
        let recording = recording.slice(rows)?;
        let watts = Array2::from_shape_fn((self.watts.len(), recording.len()), |(appliance, _)| self.watts[appliance]);
        Estimate::new(&recording, &self.appliances, watts)
    }
}
