//! A user's network behind the library's resampling and tiling.

use ndarray::{Array3, Axis, s};
use nilm_core::{Appliance, Disaggregator, Error, Recording, Result, Time};
use nilm_window::{Network, Prediction, Tiled, Tiles, Tiling};
use std::time::Duration;

const MINUTE: Duration = Duration::from_secs(60);

struct Function<F>(Tiling, F);

impl<F: Fn(&Tiles) -> Array3<f32> + Send + Sync> Network for Function<F> {
    fn tiling(&self) -> Tiling {
        self.0
    }

    fn predict(&self, tiles: &Tiles) -> Result<Prediction> {
        Ok(Prediction::new(self.1(tiles)))
    }
}

fn model(tiling: Tiling, function: impl Fn(&Tiles) -> Array3<f32> + Send + Sync + 'static) -> Tiled {
    Tiled::new(Function(tiling, function), [Appliance { name: "a".into(), on_watts: 1. }], MINUTE).unwrap()
}

/// A tenth of the cell two before.
fn echo() -> Tiled {
    model(Tiling::window(2, 0), |tiles| (&tiles.watts.slice(s![.., 0, ..-2]) / 10.).insert_axis(Axis(2)))
}

fn at(millis: impl Iterator<Item = i64>) -> Recording {
    let time: Vec<_> = millis.map(|millis| Time::from_micros(1000 * millis)).collect();
    let mains = (0..time.len()).map(|row| 1000. + 10. * (row * row % 97) as f32).collect();
    Recording::with_period(time, MINUTE, mains).unwrap()
}

#[test]
fn a_window_sees_its_own_section_with_the_edge_repeated() {
    let house = at((0..1500).map(|row| 60_000 * if row < 700 { row } else { row + 10 }));
    let estimate = echo().disaggregate(&house).unwrap();
    for (row, &watts) in estimate.watts().iter().enumerate() {
        assert_eq!(watts, house.mains()[row.saturating_sub(2).max(if row < 700 { 0 } else { 700 })] / 10.);
    }
}

#[test]
fn jitter_blurs_nothing_at_any_phase_of_the_clock() {
    for phase in (0..60_000).step_by(2500) {
        let house = at((0..300).map(|row| 60_000 * row + phase + (row * 7919) % 2000 - 1000));
        let estimate = echo().disaggregate(&house).unwrap();
        assert!((10..300).all(|row| estimate.watts()[[0, row]] == house.mains()[row - 2] / 10.), "{phase}");
    }
}

#[test]
fn an_estimate_depends_neither_on_the_first_row_nor_on_the_rows_asked_for() {
    let whole_tile = model(Tiling::whole(4, 32, 4).stride(4), |tiles| {
        let (count, _, len) = tiles.watts.dim();
        Array3::from_shape_fn((count, len - 8, 1), |(tile, cell, _)| {
            tiles.watts.slice(s![tile, 0, ..]).mean().unwrap() / 9. + cell as f32
        })
    });
    let house = at((0..400).map(|row| 60_000 * row + 17_000));
    let all = whole_tile.disaggregate(&house).unwrap();
    for first in 1..40 {
        let later = whole_tile.disaggregate(&house.slice(first..400).unwrap()).unwrap();
        assert_eq!(later.watts().slice(s![.., 80 - first..]), all.watts().slice(s![.., 80..]));
        assert_eq!(
            whole_tile.disaggregate_rows(&house, first..3 * first).unwrap().watts(),
            all.watts().slice(s![.., first..3 * first])
        );
    }
}

#[test]
fn a_wrong_shape_or_a_nan_from_the_network_is_an_error() {
    let house = at((0..9).map(|row| 60_000 * row));
    for wrong in [Array3::zeros((1, 8, 1)), Array3::from_elem((1, 9, 1), f32::NAN)] {
        assert!(matches!(
            model(Tiling::window(0, 0), move |_| wrong.clone()).disaggregate(&house),
            Err(Error::Data { .. })
        ));
    }
}
