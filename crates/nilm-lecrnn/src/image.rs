//! From curves to images of time × features.

use crate::{LeCrnn, Preset};
use ndarray::{Array2, ArrayView2, s};
use nilm_core::{Embedding, Error, MAX_WATTS, Result};
use nilm_torch::{compress, spread};
use nilm_window::Scaler;
use rayon::prelude::*;

/// Soft histograms of a sub-window, each as its bins and the watts below which they are linear: of
/// the power, of the power above the curve's base load, of the rises, and of the falls.
const HISTOGRAMS: [(usize, f32); 4] = [(96, 4.0), (40, 30.0), (32, 10.0), (32, 10.0)];
const TOP_WATTS: f32 = 8000.0;

/// Curves, cut into sub-windows.
pub(crate) struct Cut<'a> {
    curves: &'a [&'a [f32]],
    preset: Preset,
    len: usize,
}

impl<'a> Cut<'a> {
    pub fn new(settings: &LeCrnn, curves: &'a [&'a [f32]]) -> Result<Self> {
        let len = settings.sub_window;
        Error::check_setting("sub_window", len, 2..=4096)?;
        for (index, curve) in curves.iter().enumerate() {
            if curve.len() < len {
                return Err(Error::data(
                    format!("curve {index}"),
                    format!("has {} samples, fewer than a sub-window's {len}", curve.len()),
                ));
            }
            if let Some(sample) = curve.iter().position(|watts| watts.is_nan() || watts.abs() > MAX_WATTS) {
                return Err(Error::data(
                    format!("curve {index}, sample {sample}"),
                    format!("{} is no power reading", curve[sample]),
                ));
            }
        }
        Ok(Self { curves, preset: settings.preset, len })
    }

    /// Where each sub-window of a curve starts. The last is moved back to end with the curve.
    fn starts(&self, curve: &[f32]) -> impl ExactSizeIterator<Item = usize> + use<> {
        let last = curve.len() - self.len;
        (0..curve.len()).step_by(self.len).map(move |start| start.min(last))
    }

    /// What is embedded: every sub-window, on a compressed scale.
    pub fn points(&self) -> Array2<f32> {
        let windows =
            || self.curves.iter().flat_map(|curve| self.starts(curve).map(|start| &curve[start..start + self.len]));
        let windows: Vec<&[f32]> = windows().collect();
        let mut points = Array2::zeros((windows.len(), self.len));
        points.as_slice_mut().unwrap_or_default().par_chunks_mut(self.len).zip(windows).for_each(|(point, window)| {
            point.iter_mut().zip(window).for_each(|(value, watts)| *value = compress(watts / 4.0));
            // Sorted, a sub-window no longer depends on where in it an appliance switched.
            if self.preset == Preset::Default {
                point.sort_unstable_by(f32::total_cmp);
            }
        });
        points
    }

    /// Every sub-window's coordinates.
    pub fn embed(&self, embedding: &dyn Embedding) -> Result<Array2<f32>> {
        let points = self.points();
        let coordinates = embedding.embed((&points).into())?;
        if coordinates.nrows() != points.nrows()
            || coordinates.is_empty()
            || !coordinates.iter().all(|value| value.is_finite())
        {
            return Err(Error::data(
                "embedding",
                format!("must give finite coordinates for each of {} points", points.nrows()),
            ));
        }
        Ok(coordinates)
    }

    /// Each curve's image: its standardised `coordinates` and, for the default preset, its histograms.
    pub fn images(&self, coordinates: ArrayView2<f32>, scalers: &[Scaler]) -> Result<Vec<Array2<f32>>> {
        if coordinates.ncols() != scalers.len() {
            return Err(Error::data(
                "embedding",
                format!("gave {} coordinates, expected {}", coordinates.ncols(), scalers.len()),
            ));
        }
        let firsts =
            self.curves.iter().scan(0, |next, curve| Some(std::mem::replace(next, *next + self.starts(curve).len())));
        let image = |(curve, first): (&&[f32], usize)| {
            let mut image = Array2::zeros((self.starts(curve).len(), width(self.preset, scalers.len())));
            let base = curve.iter().copied().fold(f32::MAX, f32::min);
            for ((start, row), own) in
                self.starts(curve).zip(image.outer_iter_mut()).zip(coordinates.slice(s![first.., ..]).outer_iter())
            {
                let (scaled, bins) = row.into_slice().unwrap_or_default().split_at_mut(scalers.len());
                // An eigenvector can be nearly all on a few points, which would give huge values there.
                scaled
                    .iter_mut()
                    .zip(own)
                    .zip(scalers)
                    .for_each(|((out, &value), scaler)| *out = compress(scaler.scale(value)));
                if self.preset == Preset::Default {
                    histograms(curve, start..start + self.len, base, bins);
                }
            }
            image
        };
        Ok(self.curves.par_iter().zip(firsts.collect::<Vec<_>>()).map(image).collect())
    }
}

pub(crate) fn width(preset: Preset, coordinates: usize) -> usize {
    coordinates + if preset == Preset::Default { HISTOGRAMS.iter().map(|(bins, _)| bins).sum() } else { 0 }
}

fn histograms(curve: &[f32], samples: std::ops::Range<usize>, base: f32, mut bins: &mut [f32]) {
    for (kind, (count, knee)) in HISTOGRAMS.into_iter().enumerate() {
        let own;
        (own, bins) = bins.split_at_mut(count);
        let per_bin = (count - 1) as f32 / compress(TOP_WATTS / knee);
        for at in samples.clone() {
            // Meters smear a step over two samples.
            let step = curve[at] - curve[at.saturating_sub(2)];
            let watts = [curve[at], curve[at] - base, step, -step][kind];
            match kind {
                0 | 1 => spread(own, per_bin * compress(watts / knee), 1.0 / samples.len() as f32),
                _ if watts > 0.0 => spread(own, per_bin * compress(watts / knee), 0.25),
                _ => {}
            }
        }
        own.iter_mut().for_each(|weight| *weight = weight.sqrt());
    }
}
