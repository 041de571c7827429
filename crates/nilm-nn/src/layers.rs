//! What each kind of layer is, apart from its weights.

/// What a convolution sees beyond the ends of its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Padding {
    /// Nothing: the output is shorter.
    None,
    /// Zeros on both sides, so that each output is centred on its input. The kernel must be odd.
    Centred,
    /// Zeros before, so that no output depends on a later input.
    Causal,
}

/// What follows a convolution's weighted sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// Nothing.
    None,
    /// Negative values become zero.
    Relu,
    /// ReLU, and then the layer's input is added. The two must have one shape.
    Residual,
}

/// What a parameter does, by which training chooses its optimiser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A weight matrix inside the network.
    Hidden,
    /// The weights of a last layer.
    Output,
    /// A bias.
    Bias,
}

/// A convolution along time. Its weights are (outputs, kernel, inputs), or (outputs, inputs) if it is dense.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct Conv {
    /// The channels that it takes.
    pub inputs: usize,
    /// The channels that it gives.
    pub outputs: usize,
    /// Its taps.
    pub kernel: usize,
    /// The steps from one tap to the next.
    pub dilation: usize,
    /// Whether it takes each run of `kernel` steps without overlap, and drops a last run that is short.
    pub on_runs: bool,
    /// What it sees beyond the input's ends.
    pub padding: Padding,
    /// What follows the sum.
    pub activation: Activation,
    pub(crate) role: Role,
    pub(crate) is_dense: bool,
}

impl Conv {
    /// A hidden layer with `kernel` adjacent taps, no padding and no activation.
    pub fn new(inputs: usize, outputs: usize, kernel: usize) -> Self {
        Self {
            inputs,
            outputs,
            kernel,
            dilation: 1,
            on_runs: false,
            padding: Padding::None,
            activation: Activation::None,
            role: Role::Hidden,
            is_dense: false,
        }
    }

    /// A dense layer on each step.
    pub fn dense(inputs: usize, outputs: usize) -> Self {
        Self { is_dense: true, ..Self::new(inputs, outputs, 1) }
    }

    /// A dense layer on each run of `len` steps.
    pub fn runs(inputs: usize, outputs: usize, len: usize) -> Self {
        Self { on_runs: true, ..Self::new(inputs, outputs, len) }
    }

    /// Sets the steps from one tap to the next.
    pub fn dilation(self, dilation: usize) -> Self {
        Self { dilation, ..self }
    }

    /// Sets the padding.
    pub fn padding(self, padding: Padding) -> Self {
        Self { padding, ..self }
    }

    /// Sets the activation.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Marks it as a last layer.
    pub fn output(self) -> Self {
        Self { role: Role::Output, ..self }
    }

    /// The steps from its first tap to its last.
    pub fn reach(&self) -> usize {
        (self.kernel - 1) * self.dilation
    }

    /// The zeros that it sees before its input, and after it.
    pub fn zeros(&self) -> (usize, usize) {
        match self.padding {
            Padding::None => (0, 0),
            Padding::Centred => (self.reach() / 2, self.reach() / 2),
            Padding::Causal => (self.reach(), 0),
        }
    }

    /// The input steps from one output to the next.
    pub fn stride(&self) -> usize {
        if self.on_runs { self.kernel } else { 1 }
    }
}

/// One LSTM layer. With two directions, their outputs are summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lstm {
    /// The channels that it takes.
    pub inputs: usize,
    /// The channels that it gives.
    pub units: usize,
    /// Whether it also runs backwards.
    pub is_bidirectional: bool,
}

/// One direction's parameters, with the gates in PyTorch's order: input, forget, cell and output.
pub struct LstmWeights<P> {
    /// (4 × units, inputs).
    pub input: P,
    /// (4 × units, units).
    pub state: P,
    /// Two of (4 × units), which are added.
    pub biases: [P; 2],
}

/// A 2-D convolution that keeps its image's size, followed by 2 × 2 max pooling and ReLU.
///
/// A tensor's steps are the image's rows, and its channels are each pixel's in turn. The weights are
/// (filters, side, side, inputs).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageConv {
    /// The channels in a pixel that it takes.
    pub inputs: usize,
    /// The channels in a pixel that it gives.
    pub filters: usize,
    /// The kernel's height and width.
    pub side: usize,
}

impl ImageConv {
    /// The zeros that it sees before each axis, and after it. An even kernel needs one more after.
    pub fn zeros(&self) -> (usize, usize) {
        ((self.side - 1) / 2, self.side / 2)
    }
}
