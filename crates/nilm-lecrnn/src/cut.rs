//! Curves, cut into sub-windows and embedded.

use crate::image::{Embedded, samples};
use crate::settings::{LeCrnn, Preset};
use ndarray::{Array2, Axis};
use nilm_core::{Embedding, Error, MAX_WATTS, Result};
use nilm_nn::compress;
use nilm_window::Scaler;
use rayon::prelude::*;

pub(crate) fn check(settings: &LeCrnn, curves: &[&[f32]]) -> Result<()> {
    let len = settings.sub_window;
    Error::check_setting("sub_window", len, 2..=4096)?;
    for (index, curve) in curves.iter().enumerate() {
        if curve.len() < len {
            let cause = format!("has {} samples, fewer than a sub-window's {len}", curve.len());
            return Err(Error::data(format!("curve {index}"), cause));
        }
        if let Some(sample) = curve.iter().position(|watts| watts.is_nan() || watts.abs() > MAX_WATTS) {
            let cause = format!("{} is no power reading", curve[sample]);
            return Err(Error::data(format!("curve {index}, sample {sample}"), cause));
        }
    }
    Ok(())
}

/// What is embedded: every sub-window, on a compressed scale.
pub(crate) fn points(settings: &LeCrnn, curves: &[&[f32]]) -> Array2<f32> {
    let len = settings.sub_window;
    let windows: Vec<&[f32]> = curves
        .iter()
        .flat_map(|curve| (0..curve.len().div_ceil(len)).map(|step| &curve[samples(curve, len, step)]))
        .collect();
    let mut points = Array2::zeros((windows.len(), len));
    let values = points.as_slice_mut().expect("a new array is contiguous");
    values.par_chunks_mut(len).zip(windows).for_each(|(point, window)| {
        point.iter_mut().zip(window).for_each(|(value, watts)| *value = compress(watts / 4.0));
        // Sorted, a sub-window no longer depends on where in it an appliance switched.
        if settings.preset == Preset::Default {
            point.sort_unstable_by(f32::total_cmp);
        }
    });
    points
}

pub(crate) fn coordinates(embedding: &dyn Embedding, points: &Array2<f32>) -> Result<Array2<f32>> {
    let coordinates = embedding.embed(points.into())?;
    let is_finite = coordinates.iter().all(|value| value.is_finite());
    if coordinates.nrows() != points.nrows() || coordinates.is_empty() || !is_finite {
        let cause = format!("must give finite coordinates for each of {} points", points.nrows());
        return Err(Error::data("embedding", cause));
    }
    Ok(coordinates)
}

/// Gives each curve its rows of the `coordinates`, standardised.
pub(crate) fn embedded<'a>(
    settings: &LeCrnn,
    curves: &[&'a [f32]],
    coordinates: &Array2<f32>,
    scalers: &[Scaler],
) -> Result<Vec<Embedded<'a>>> {
    if coordinates.ncols() != scalers.len() {
        let cause = format!("gave {} coordinates, expected {}", coordinates.ncols(), scalers.len());
        return Err(Error::data("embedding", cause));
    }
    let mut rest = coordinates.view();
    let with_rows = |&curve: &&'a [f32]| {
        let own;
        (own, rest) = rest.split_at(Axis(0), curve.len().div_ceil(settings.sub_window));
        (curve, own)
    };
    let curves = curves.iter().map(with_rows).collect::<Vec<_>>().into_par_iter().map(|(curve, own)| {
        // An eigenvector can be nearly all on a few points, which would give huge values there.
        let scaled = Array2::from_shape_fn(own.dim(), |at| compress(scalers[at.1].scale(own[at])));
        Embedded::new(curve, settings.sub_window, scaled)
    });
    Ok(curves.collect())
}
