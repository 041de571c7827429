use super::examples::{Division, Examples, crop_steps};
use super::houses::{Builder, House};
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

const HOUSES: usize = 2000;
/// So many of them help to place the embedding's landmarks.
const EMBEDDED_HOUSES: usize = 5;

impl LeCrnn {
    /// Trains on curves of watts, each with its label. The curves may differ in length.
    ///
    /// They are single appliances' curves: see `nilm_window::Curves`. The default preset also adds them up into
    /// made-up houses, so that the model can name the dominant appliance in a whole-house curve too. To train on
    /// real such curves, set [`whole_house`](Self::whole_house). The embedding is learnt from training curves only.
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
        let mut labels: Vec<usize> =
            labels.iter().map(|label| classes.partition_point(|class| class.as_str() < label.as_ref())).collect();
        let division = Division::new(&labels, self.validation)?;

        let mut curves: Vec<&[f32]> = curves.iter().map(AsRef::as_ref).collect();
        cut::check(self, &curves)?;
        let houses = self.made_up_houses(&curves, &labels, &division, classes.len())?;
        curves.extend(houses.iter().map(|house| &house.watts[..]));
        labels.extend(houses.iter().map(|house| house.label));
        let embedder = self.sub_window_embedder();
        let mut training_curves: Vec<_> = division.train.iter().map(|&curve| curves[curve]).collect();
        training_curves.extend(houses.iter().take(EMBEDDED_HOUSES).map(|house| &house.watts[..]));
        let embedding = embedder.learn((&cut::points(self, &training_curves)).into())?;
        let coordinates = cut::coordinates(&*embedding, &cut::points(self, &curves))?;
        let sample = coordinates.slice(s![..;coordinates.nrows() / 20_000 + 1, ..]);
        let scale = |column: ArrayView1<f32>| Scaler::fit(column.iter().copied());
        let scalers = sample.columns().into_iter().map(scale).collect::<Result<Vec<_>>>()?;
        let curves = cut::embedded(self, &curves, &coordinates, &scalers)?;

        let (members, steps): (Vec<_>, Vec<_>) = self.ensemble().iter().copied().unzip();
        let (settings, embedder, saved) = (self.clone(), embedder.name().into(), embedding.save()?);
        let description = Description { settings, classes, scalers, members, embedder, embedding: saved };
        let mut examples = Examples::new(&description, curves, labels, division, &houses, torch);
        let mut weights = Weights::new();
        for (member, steps) in steps.into_iter().enumerate() {
            weights.extend(examples.train(member, self.steps.unwrap_or(steps))?);
        }
        LeCrnnModel::new(description, embedding, weights)?.on(self.device)
    }

    /// The detail of each network's histograms, and its steps.
    fn ensemble(&self) -> &'static [(usize, usize)] {
        match self.preset {
            Preset::Default if self.whole_house => &[(1, 250), (1, 250), (2, 250)],
            Preset::Default => &[(8, 450), (2, 270)],
            Preset::Paper | Preset::Cnn => &[(0, 1000)],
        }
    }

    fn made_up_houses(
        &self,
        curves: &[&[f32]],
        labels: &[usize],
        division: &Division,
        classes: usize,
    ) -> Result<Vec<House>> {
        if self.preset != Preset::Default || self.whole_house {
            return Ok(vec![]);
        }
        let mut classes = vec![vec![]; classes];
        for &curve in &division.train {
            classes[labels[curve]].push(curves[curve]);
        }
        let steps = crop_steps(curves.iter().map(|curve| curve.len().div_ceil(self.sub_window)));
        Builder { classes, steps, sub_window: self.sub_window }.houses(HOUSES, self.seed)
    }

    fn sub_window_embedder(&self) -> Arc<dyn Embedder> {
        self.embedder.0.clone().unwrap_or_else(|| match self.preset {
            Preset::Cnn => Arc::new(Identity),
            _ => Arc::new(Eigenmaps::default().components(32).landmarks(4000).seed(self.seed)),
        })
    }
}
