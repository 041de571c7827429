use super::features::{self, Input};
use super::shape::Shape;
use ndarray::Axis;
use nilm_core::{Error, Result};
use nilm_nn::{Activation, Backend, Conv, Lstm, Padding, Source, Weights};

const KERNEL: usize = 3;
/// The name of the last layer.
const HEAD: &str = "head";

/// Residual convolutions at a few time scales, around an LSTM at the coarsest.
pub(crate) struct Net<B: Backend> {
    pub shape: Shape,
    stem: B::Conv,
    levels: Vec<Level<B>>,
    lstm: B::Lstm,
    head: B::Conv,
}

struct Level<B: Backend> {
    encoder: Vec<B::Conv>,
    decoder: Vec<B::Conv>,
    /// From the level before, and back to it.
    link: Option<Link<B>>,
}

struct Link<B: Backend> {
    stride: usize,
    down: B::Conv,
    up: B::Conv,
}

impl<B: Backend> Net<B> {
    pub fn new(source: &mut impl Source<B>, shape: &Shape, channels: usize, appliances: usize) -> Result<Self> {
        let padding = if shape.ahead.is_some() { Padding::Causal } else { Padding::Centred };
        let finest = shape.levels[0].width;
        let coarsest = shape.levels[shape.levels.len() - 1].width;
        let levels =
            (0..shape.levels.len()).map(|index| Level::new(source, shape, index, padding)).collect::<Result<_>>()?;
        Ok(Self {
            shape: shape.clone(),
            levels,
            stem: Conv::new(features::count(shape, channels), finest, shape.stem_kernel)
                .padding(padding)
                .build(source, "stem")?,
            lstm: Lstm { inputs: coarsest, units: coarsest, is_bidirectional: shape.ahead.is_none() }
                .build(source, "lstm")?,
            head: Conv::new(finest, 2 * appliances, 1).output().build(source, HEAD)?,
        })
    }

    /// A step for each cell from `first` on: each appliance's
    /// raw gate, and then each one's raw power. In a causal network, a step speaks of an earlier cell.
    pub fn forward(&self, backend: &B, input: Input, first: usize) -> Result<B::Tensor> {
        let hidden = backend.conv_sparse(&self.stem, &features::extract(&self.shape, input, first))?;
        let hidden = self.within(backend, 0, hidden)?;
        backend.conv(&self.head, &hidden)
    }

    /// Runs one level, and those coarser than it.
    fn within(&self, backend: &B, index: usize, mut hidden: B::Tensor) -> Result<B::Tensor> {
        let level = &self.levels[index];
        for block in &level.encoder {
            hidden = backend.conv(block, &hidden)?;
        }
        let context = match self.levels.get(index + 1).and_then(|coarser| coarser.link.as_ref()) {
            Some(link) => {
                let coarse = self.within(backend, index + 1, backend.conv(&link.down, &hidden)?)?;
                // A coarse step is known only once its last fine step is, so a causal network waits for that.
                let delay = if self.shape.ahead.is_some() { link.stride - 1 } else { 0 };
                backend.unfold(&backend.conv(&link.up, &coarse)?, link.stride, delay, backend.shape(&hidden)[1])?
            }
            None => backend.lstm(&self.lstm, &hidden)?,
        };
        hidden = backend.add(context, &hidden)?;
        for block in level.decoder.iter().rev() {
            hidden = backend.conv(block, &hidden)?;
        }
        Ok(hidden)
    }
}

/// Cuts a fitted network for so many appliances down to those at the `kept` places.
pub(crate) fn keep_appliances(weights: &mut Weights, appliances: usize, kept: &[usize]) -> Result<()> {
    let outputs: Vec<usize> = kept.iter().copied().chain(kept.iter().map(|place| appliances + place)).collect();
    for (name, values) in weights.iter_mut().filter(|(name, _)| name.starts_with(HEAD)) {
        if values.shape().first() != Some(&(2 * appliances)) {
            return Err(Error::ModelFile(format!("tensor `{name}` is not for {appliances} appliances")));
        }
        *values = values.select(Axis(0), &outputs);
    }
    Ok(())
}

impl<B: Backend> Level<B> {
    fn new(source: &mut impl Source<B>, shape: &Shape, index: usize, padding: Padding) -> Result<Self> {
        let level = shape.levels[index];
        let block = Conv::new(level.width, level.width, KERNEL).padding(padding).activation(Activation::Residual);
        let mut blocks = |side: &str| -> Result<Vec<_>> {
            let build = |depth: usize| block.dilation(1 << depth).build(source, &format!("level{index}.{side}{depth}"));
            (0..level.blocks).map(build).collect()
        };
        let encoder = blocks("encoder")?;
        let decoder = blocks("decoder")?;
        let mut link = None;
        if let Some(finer) = shape.levels[..index].last() {
            link = Some(Link {
                stride: level.stride,
                down: Conv::runs(finer.width, level.width, level.stride)
                    .build(source, &format!("level{index}.down"))?,
                up: Conv::new(level.width, finer.width * level.stride, 1).build(source, &format!("level{index}.up"))?,
            });
        }
        Ok(Self { encoder, decoder, link })
    }
}
