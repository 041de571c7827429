use crate::image::Cut;
use crate::model::Description;
use crate::network::Net;
use crate::{LeCrnn, LeCrnnModel, Preset};
use ndarray::{Array2, Array3, Axis};
use nilm_core::{Error, Result};
use nilm_torch::{Objective, Parameters, Schedule, TorchResult, Weights, tensor};
use nilm_window::Scaler;
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand_chacha::ChaCha8Rng;
use tch::{Reduction, Tensor};

const BATCH: usize = 32;
/// Longer images are trained on in crops of this many sub-windows.
const CROP: usize = 150;

impl LeCrnn {
    /// Trains on curves of watts, each with its label. The curves may differ in length.
    ///
    /// They can be single appliances' curves, or whole-house curves labelled with their dominant
    /// appliance: see `nilm_window::Curves`. The embedding is learnt from training curves only.
    pub fn fit(&self, curves: &[impl AsRef<[f32]>], labels: &[impl AsRef<str>]) -> Result<LeCrnnModel> {
        self.device.available()?;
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
        let (mut train, mut held_out, mut weights) = (vec![], vec![], vec![]);
        for class in 0..classes.len() {
            let mut members: Vec<usize> = (0..labels.len()).filter(|&curve| labels[curve] == class).collect();
            held_out.extend(members.split_off(members.len() - (members.len() as f64 * self.validation) as usize));
            // Rare classes are drawn more often than their share, but not as often as common ones.
            weights.extend(members.iter().map(|_| (members.len() as f64).powf(-0.3)));
            train.extend(members);
        }

        let curves: Vec<&[f32]> = curves.iter().map(AsRef::as_ref).collect();
        let (all, training_curves) =
            (Cut::new(self, &curves)?, train.iter().map(|&curve| curves[curve]).collect::<Vec<_>>());
        let (embedder, points) = (self.sub_window_embedder(), Cut::new(self, &training_curves)?.points());
        let embedding = embedder.learn((&points).into())?;
        let sample = embedding.embed(points.slice(ndarray::s![..;points.nrows() / 20_000 + 1, ..]).into())?;
        let scalers = sample
            .columns()
            .into_iter()
            .map(|column| Scaler::fit(column.iter().copied()))
            .collect::<Result<Vec<_>>>()?;
        let images = all.images(all.embed(&*embedding)?.view(), &scalers)?;

        let (members, steps, adam_rate, muon_rate) = match self.preset {
            Preset::Default => (3, 500, 3e-3, Some(0.01)),
            Preset::Paper | Preset::Cnn => (1, 1000, 5e-3, None),
        };
        let description = Description {
            settings: self.clone(),
            classes,
            scalers,
            members,
            embedder: embedder.name().into(),
            embedding: embedding.save()?,
        };
        let draw = WeightedIndex::new(weights).map_err(|cause| Error::data("labels", cause))?;
        let crop = images.iter().map(Array2::nrows).fold(1, usize::max).min(CROP);
        let mut objective =
            Examples { description: &description, member: 0, images, labels, train, draw, held_out, crop };
        let mut trained = Weights::new();
        for member in 0..members {
            objective.member = member;
            let seed = self.seed.wrapping_mul(members as u64).wrapping_add(member as u64);
            let schedule = Schedule { steps: self.steps.unwrap_or(steps), batch: BATCH, adam_rate, muon_rate, seed };
            let task = format!("network {} of {members}", member + 1);
            trained.extend(
                schedule
                    .train(&task, Parameters::random(seed, self.device)?, &objective, self.observer.0.as_deref())?
                    .0,
            );
        }
        LeCrnnModel::new(description, embedding, trained).on(self.device)
    }
}

struct Examples<'a> {
    description: &'a Description,
    member: usize,
    images: Vec<Array2<f32>>,
    labels: Vec<usize>,
    train: Vec<usize>,
    /// Draws a place in `train`.
    draw: WeightedIndex<f64>,
    held_out: Vec<usize>,
    crop: usize,
}

impl Examples<'_> {
    fn loss_on(&self, logits: Tensor, curves: &[usize]) -> TorchResult<Tensor> {
        let labels: Vec<i64> = curves.iter().map(|&curve| self.labels[curve] as i64).collect();
        let labels = Tensor::f_from_slice(&labels)?.f_to_device(logits.device())?;
        Ok(logits.f_cross_entropy_loss::<Tensor>(&labels, None, Reduction::Mean, -1, 0.05)?)
    }

    /// Where a crop starts. A long curve can be idle for hours, so the liveliest of a few is taken.
    fn start(&self, image: &Array2<f32>, rng: &mut ChaCha8Rng) -> usize {
        let len = image.nrows();
        let changes = |start: &usize| {
            (*start..start + self.crop).filter(|at| image.row(at % len) != image.row((at + 1) % len)).count()
        };
        let tries = if len > self.crop { 3 } else { 1 };
        (0..tries)
            .map(|_| rng.random_range(0..len))
            .max_by_key(|start| if tries > 1 { changes(start).min(4) } else { 0 })
            .unwrap_or(0)
    }
}

impl Objective for Examples<'_> {
    type Network = Net;

    fn network(&self, parameters: &mut Parameters) -> TorchResult<Net> {
        self.description.network(parameters, self.member)
    }

    fn loss(&self, net: &Net, examples: usize, rng: &mut ChaCha8Rng) -> TorchResult<Tensor> {
        let curves: Vec<usize> = (0..examples).map(|_| self.train[rng.sample(&self.draw)]).collect();
        let mut batch = Array3::zeros((examples, self.crop, self.images[0].ncols()));
        for (&curve, mut crop) in curves.iter().zip(batch.outer_iter_mut()) {
            // A crop wraps around, so short curves fill it and every curve is seen at every shift.
            let (image, start) = (&self.images[curve], self.start(&self.images[curve], rng));
            crop.outer_iter_mut().zip(start..).for_each(|(mut step, at)| step.assign(&image.row(at % image.nrows())));
        }
        self.loss_on(net.forward(&tensor(&batch, self.description.settings.device)?, Some(rng))?, &curves)
    }

    fn validation_batches(&self) -> usize {
        self.held_out.len()
    }

    fn validation_loss(&self, net: &Net, batch: usize) -> TorchResult<Tensor> {
        let image = self.images[self.held_out[batch]].view().insert_axis(Axis(0));
        self.loss_on(
            net.forward(&tensor(&image, self.description.settings.device)?, None)?,
            &self.held_out[batch..=batch],
        )
    }
}
