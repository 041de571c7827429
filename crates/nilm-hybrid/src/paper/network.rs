use super::shape::Window;
use nilm_core::Result;
use nilm_nn::{Activation, Backend, Conv, Lstm, Source};

const FILTERS: [usize; 3] = [32, 64, 128];
const KERNEL: usize = 3;
const DENSE_UNITS: usize = 1024;
const LSTM_UNITS: usize = 32;

/// What the gate is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Input {
    /// One window in each item.
    #[cfg_attr(not(feature = "train"), allow(dead_code, reason = "only training takes windows one by one"))]
    Windows,
    /// A stretch in each item, for every window in which it gives a logit. Overlapping windows share
    /// their convolutions: pooling at every offset and dilating the dense layer gives each its own result.
    Stretches,
}

/// One appliance's network.
pub(crate) struct Net<B: Backend> {
    pub window: Window,
    input: Input,
    convs: Vec<B::Conv>,
    /// The dense layer, held as a convolution over the pooled steps of one window.
    dense: B::Conv,
    gate: B::Conv,
    lstm: B::Lstm,
    power: B::Conv,
}

impl<B: Backend> Net<B> {
    /// The network of the appliance at `index`.
    pub fn new(
        source: &mut impl Source<B>,
        index: usize,
        channels: usize,
        window: Window,
        input: Input,
    ) -> Result<Self> {
        let mut convs = vec![];
        for (layer, (inputs, outputs)) in [channels].into_iter().chain(FILTERS).zip(FILTERS).enumerate() {
            let conv = Conv::new(inputs, outputs, KERNEL).activation(Activation::Relu);
            convs.push(conv.build(source, &format!("{index}.conv{layer}"))?);
        }
        let dense = match input {
            Input::Windows => Conv::runs(FILTERS[2], DENSE_UNITS, window.pooled_steps()),
            Input::Stretches => Conv::new(FILTERS[2], DENSE_UNITS, window.pooled_steps()).dilation(window.pool()),
        };
        Ok(Self {
            window,
            input,
            convs,
            dense: dense.activation(Activation::Relu).build(source, &format!("{index}.dense"))?,
            gate: Conv::dense(DENSE_UNITS, 1).output().build(source, &format!("{index}.gate"))?,
            lstm: Lstm { inputs: channels, units: LSTM_UNITS, is_bidirectional: true }
                .build(source, &format!("{index}.lstm"))?,
            power: Conv::dense(LSTM_UNITS, 1).output().build(source, &format!("{index}.power"))?,
        })
    }

    /// The gate's logit for each window. A stretch may end with a few that are for no whole window.
    pub fn logits(&self, backend: &B, samples: &B::Tensor) -> Result<B::Tensor> {
        let mut hidden = backend.conv(&self.convs[0], samples)?;
        for conv in &self.convs[1..] {
            hidden = backend.conv(conv, &hidden)?;
        }
        let pool = self.window.pool();
        let pooled = backend.max_pool(&hidden, pool, if self.input == Input::Windows { pool } else { 1 })?;
        backend.conv(&self.gate, &backend.conv(&self.dense, &pooled)?)
    }

    /// For one window in each item, how far the power is from the mean on-power, as a share of that.
    pub fn deviation(&self, backend: &B, windows: &B::Tensor) -> Result<B::Tensor> {
        let at_target = backend.select_steps(&backend.lstm(&self.lstm, windows)?, &[self.window.target])?;
        backend.conv(&self.power, &at_target)
    }
}
