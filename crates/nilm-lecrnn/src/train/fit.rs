use super::examples::{Division, Examples};
use crate::cut;
use crate::file::Description;
use crate::model::LeCrnnModel;
use crate::settings::{LeCrnn, Preset};
use ndarray::{ArrayView1, s};
use nilm_core::{Embedder, Error, Identity, Result};
use nilm_eigenmaps::Eigenmaps;
use nilm_nn::Weights;
use nilm_torch::Torch;
use nilm_window::Scaler;
use std::sync::Arc;

/// The default's two ensembles, by the detail of each network's histograms. Exact levels tell
/// appliances apart, but mislead in a whole house, where other loads shift them.
const FINE: [usize; 4] = [8, 8, 8, 4];
const COARSE: [usize; 4] = [1, 1, 1, 2];
/// A house draws more than this at all times, and most single appliances do not.
const HOUSE_BASE_WATTS: f32 = 20.0;

impl LeCrnn {
    /// Trains on curves of watts, each with its label. The curves may differ in length.
    ///
    /// They can be single appliances' curves, or whole-house curves labelled with their dominant
    /// appliance: see `nilm_window::Curves`. The embedding is learnt from training curves only.
    ///
    /// # Errors
    /// [`Error::Data`] for a curve that is too short or not finite, or for fewer than two classes.
    /// [`Error::Setting`] for a setting that is out of range. [`Error::Cancelled`] by the observer.
    pub fn fit(&self, curves: &[impl AsRef<[f32]>], labels: &[impl AsRef<str>]) -> Result<LeCrnnModel> {
        let torch = Torch::on(self.device)?;
        Error::check_setting("validation", self.validation, 0.0..=0.5)?;
        let mut classes: Vec<String> = labels.iter().map(|label| label.as_ref().into()).collect();
        classes.sort();
        classes.dedup();
        if curves.len() != labels.len() || classes.len() < 2 {
            let found =
                format!("found {} labels of {} classes for {} curves", labels.len(), classes.len(), curves.len());
            return Err(Error::data(
                "labels",
                format!("there must be one for each curve, and two classes or more; {found}"),
            ));
        }
        let labels: Vec<usize> =
            labels.iter().map(|label| classes.partition_point(|class| class.as_str() < label.as_ref())).collect();
        let division = Division::new(&labels, self.validation)?;

        let curves: Vec<&[f32]> = curves.iter().map(AsRef::as_ref).collect();
        cut::check(self, &curves)?;
        let embedder = self.sub_window_embedder();
        let training_curves: Vec<_> = division.train.iter().map(|&curve| curves[curve]).collect();
        let embedding = embedder.learn((&cut::points(self, &training_curves)).into())?;
        let coordinates = cut::coordinates(&*embedding, &cut::points(self, &curves))?;
        let sample = coordinates.slice(s![..;coordinates.nrows() / 20_000 + 1, ..]);
        let scale = |column: ArrayView1<f32>| Scaler::fit(column.iter().copied());
        let scalers = sample.columns().into_iter().map(scale).collect::<Result<Vec<_>>>()?;
        let curves = cut::embedded(self, &curves, &coordinates, &scalers)?;

        let houses = curves.iter().filter(|curve| curve.base.abs() > HOUSE_BASE_WATTS).count();
        let (members, steps) = match self.preset {
            Preset::Default if 2 * houses > curves.len() => (COARSE.to_vec(), 400),
            Preset::Default => (FINE.to_vec(), 400),
            Preset::Paper | Preset::Cnn => (vec![0], 1000),
        };
        let (settings, embedder, saved) = (self.clone(), embedder.name().into(), embedding.save()?);
        let description = Description { settings, classes, scalers, members, embedder, embedding: saved };
        let mut examples = Examples::new(&description, curves, labels, division, torch);
        let mut weights = Weights::new();
        for member in 0..description.members.len() {
            weights.extend(examples.train(member, self.steps.unwrap_or(steps))?);
        }
        LeCrnnModel::new(description, embedding, weights)?.on(self.device)
    }

    fn sub_window_embedder(&self) -> Arc<dyn Embedder> {
        self.embedder.0.clone().unwrap_or_else(|| match self.preset {
            Preset::Cnn => Arc::new(Identity),
            _ => Arc::new(Eigenmaps::default().components(32).landmarks(4000).seed(self.seed)),
        })
    }
}
