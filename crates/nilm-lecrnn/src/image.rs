//! From curves to images of time × features.

use ndarray::{Array2, Array3};
use nilm_nn::{compress, spread};
use std::ops::Range;

/// Soft histograms of a sub-window, each as its bins at a detail of 1 and the watts below which they
/// are linear: of the power, of the power above the curve's base load, of the rises, and of the falls.
const HISTOGRAMS: [(usize, f32); 4] = [(48, 4.0), (16, 30.0), (24, 10.0), (24, 10.0)];
const TOP_WATTS: f32 = 8000.0;
pub(crate) const FULL_DETAIL: usize = 8;

/// A curve with its embedding. Histograms would take far more memory, so they are made for each batch.
pub(crate) struct Embedded<'a> {
    watts: &'a [f32],
    /// The lowest reading.
    pub base: f32,
    sub_window: usize,
    /// For each sub-window.
    coordinates: Array2<f32>,
}

/// The part of a curve that one image shows.
pub(crate) struct Crop<'a> {
    pub curve: &'a Embedded<'a>,
    /// The first sub-window. A crop wraps around, so short curves fill it.
    pub start: usize,
    /// Scales the watts in the histograms.
    pub gain: f32,
}

pub(crate) struct Images {
    /// (curves, time, features): the coordinates, and then any histograms.
    pub features: Array3<f32>,
    /// (curves, time): each step's share of its image's energy.
    pub energy: Array2<f32>,
}

/// The features in a step. With a `detail` of zero, there are no histograms.
pub(crate) fn width(coordinates: usize, detail: usize) -> usize {
    shown(coordinates, detail) + detail * HISTOGRAMS.iter().map(|(bins, _)| bins).sum::<usize>()
}

/// How many of the coordinates are in an image. An eigenmap's first ones are its smoothest.
fn shown(coordinates: usize, detail: usize) -> usize {
    if detail == 0 { coordinates } else { (coordinates * detail).div_ceil(FULL_DETAIL) }
}

/// The samples of one sub-window. The last is moved back to end with the curve.
pub(crate) fn samples(curve: &[f32], sub_window: usize, step: usize) -> Range<usize> {
    let end = curve.len().min((step + 1) * sub_window);
    end - sub_window..end
}

impl Images {
    pub fn new(crops: &[Crop], steps: usize, detail: usize) -> Self {
        let embedded = crops[0].curve.coordinates.ncols();
        let mut features = Array3::zeros((crops.len(), steps, width(embedded, detail)));
        let mut energy = Array2::zeros((crops.len(), steps));
        for ((crop, mut image), mut energy) in crops.iter().zip(features.outer_iter_mut()).zip(energy.outer_iter_mut())
        {
            let curve = crop.curve;
            for ((row, energy), step) in image.outer_iter_mut().zip(&mut energy).zip(crop.start..) {
                let samples = samples(curve.watts, curve.sub_window, step % curve.steps());
                let row = row.into_slice().expect("a new array's rows are contiguous");
                let (coordinates, bins) = row.split_at_mut(shown(embedded, detail));
                coordinates.iter_mut().zip(curve.at(step)).for_each(|(out, &value)| *out = value);
                // The extra watt gives an idle crop even shares.
                *energy = curve.watts[samples.clone()].iter().map(|watts| watts.max(0.0) + 1.0).sum();
                if detail > 0 {
                    histograms(crop, samples, detail, bins);
                }
            }
            let total: f32 = energy.sum();
            energy /= total;
        }
        Self { features, energy }
    }
}

impl<'a> Embedded<'a> {
    pub fn new(watts: &'a [f32], sub_window: usize, coordinates: Array2<f32>) -> Self {
        Self { watts, base: watts.iter().copied().fold(f32::MAX, f32::min), sub_window, coordinates }
    }

    pub fn steps(&self) -> usize {
        self.coordinates.nrows()
    }

    /// The coordinates at a step, which wraps around.
    pub fn at(&self, step: usize) -> ndarray::ArrayView1<'_, f32> {
        self.coordinates.row(step % self.steps())
    }

    pub fn whole(&self) -> Crop<'_> {
        Crop { curve: self, start: 0, gain: 1.0 }
    }
}

fn histograms(&Crop { curve, gain, .. }: &Crop, samples: Range<usize>, detail: usize, mut bins: &mut [f32]) {
    for (kind, (count, knee)) in HISTOGRAMS.into_iter().enumerate() {
        let own;
        (own, bins) = bins.split_at_mut(count * detail);
        let per_bin = (own.len() - 1) as f32 / compress(TOP_WATTS / knee);
        let place = |watts: f32| per_bin * compress(watts * (gain / knee));
        for at in samples.clone() {
            // Meters smear a step over two samples.
            let (now, before) = (curve.watts[at], curve.watts[at.saturating_sub(2)]);
            let watts = [now, now - curve.base, now - before, before - now][kind];
            match kind {
                0 | 1 => spread(own, place(watts), 1.0 / samples.len() as f32),
                _ if watts > 0.0 => spread(own, place(watts), 0.25),
                _ => {}
            }
        }
        own.iter_mut().for_each(|weight| *weight = weight.sqrt());
    }
}
