use crate::layers::{Conv, ImageConv, Lstm, LstmWeights};
use crate::sparse::Sparse;
use ndarray::{Array3, ArrayD, ArrayView2, ArrayView3};
use nilm_core::Result;

/// The operations that the networks are written in. Every tensor is (batch, steps, channels).
///
/// # Errors
/// Each method fails if its tensors' shapes do not fit, or if the device does.
#[allow(clippy::missing_errors_doc, reason = "stated once, above")]
pub trait Backend {
    /// Values on the backend's device.
    type Tensor;
    /// A weight or a bias, before it goes into a layer.
    type Parameter;
    /// A convolution with its weights, packed once.
    type Conv;
    /// An LSTM with its weights.
    type Lstm;
    /// A 2-D convolution with its weights.
    type ImageConv;

    /// Copies a parameter to the device.
    fn parameter(&self, values: &ArrayD<f32>) -> Result<Self::Parameter>;

    /// Makes a layer. [`Conv::build`] calls this.
    fn pack_conv(&self, layer: Conv, weight: Self::Parameter, bias: Self::Parameter) -> Result<Self::Conv>;

    /// Makes a layer from the parameters of its one or two directions. [`Lstm::build`] calls this.
    fn pack_lstm(&self, layer: Lstm, directions: Vec<LstmWeights<Self::Parameter>>) -> Result<Self::Lstm>;

    /// Makes a layer. [`ImageConv::build`] calls this.
    fn pack_image_conv(
        &self,
        layer: ImageConv,
        weight: Self::Parameter,
        bias: Self::Parameter,
    ) -> Result<Self::ImageConv>;

    /// Copies values to the device.
    fn tensor(&self, values: ArrayView3<f32>) -> Result<Self::Tensor>;

    /// Copies values from the device.
    fn array(&self, x: &Self::Tensor) -> Result<Array3<f32>>;

    /// A tensor's batch, steps and channels.
    fn shape(&self, x: &Self::Tensor) -> [usize; 3];

    /// Applies a convolution.
    fn conv(&self, layer: &Self::Conv, x: &Self::Tensor) -> Result<Self::Tensor>;

    /// Applies a convolution to input that is mostly zero.
    fn conv_sparse(&self, layer: &Self::Conv, x: &Sparse) -> Result<Self::Tensor>;

    /// Gives an LSTM's output at every step.
    fn lstm(&self, layer: &Self::Lstm, x: &Self::Tensor) -> Result<Self::Tensor>;

    /// Applies a 2-D convolution.
    fn image_conv(&self, layer: &Self::ImageConv, x: &Self::Tensor) -> Result<Self::Tensor>;

    /// Adds two tensors of one shape.
    fn add(&self, x: Self::Tensor, y: &Self::Tensor) -> Result<Self::Tensor>;

    /// Splits each step's channels into `factor` steps, puts `delay` steps of zeros first, and gives
    /// the first `steps` of that.
    fn unfold(&self, x: &Self::Tensor, factor: usize, delay: usize, steps: usize) -> Result<Self::Tensor>;

    /// The maximum of each `size` steps, taken every `stride` steps. A shorter input gives one step.
    fn max_pool(&self, x: &Self::Tensor, size: usize, stride: usize) -> Result<Self::Tensor>;

    /// The steps with these numbers, in this order.
    fn select_steps(&self, x: &Self::Tensor, steps: &[usize]) -> Result<Self::Tensor>;

    /// One step: the sum of all, each times its entry in `weights`, which is (batch, steps).
    fn weighted_sum(&self, x: &Self::Tensor, weights: ArrayView2<f32>) -> Result<Self::Tensor>;

    /// The channels of each tensor in turn.
    fn concat(&self, parts: &[&Self::Tensor]) -> Result<Self::Tensor>;

    /// The softmax over each step's channels.
    fn softmax(&self, x: Self::Tensor) -> Result<Self::Tensor>;

    /// `factor` × ln(x + `offset`).
    fn scaled_log(&self, x: Self::Tensor, offset: f32, factor: f32) -> Result<Self::Tensor>;
}
