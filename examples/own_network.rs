//! Gives a network of your own, arrays in and arrays out, the library's resampling, tiling, cap and streaming.

use nilm::Appliance;
use nilm::ndarray::{Array3, s};
use nilm::prelude::*;
use nilm::window::{Network, Prediction, Tiled, Tiles, Tiling};
use std::time::Duration;

/// The minutes on each side of the one that is estimated.
const REACH: usize = 4;

/// Stands for your network: it calls a short rise of more than 1.5 kW a kettle.
struct ShortRise;

impl Network for ShortRise {
    fn tiling(&self) -> Tiling {
        Tiling::window(REACH, REACH)
    }

    fn predict(&self, tiles: &Tiles) -> nilm::Result<Prediction> {
        let mains = tiles.watts.slice(s![.., 0, ..]);
        let kettle = |(tile, first, _)| {
            let rise = mains[[tile, first + REACH]] - mains[[tile, first]].max(mains[[tile, first + 2 * REACH]]);
            if rise > 1500.0 { rise } else { 0.0 }
        };
        Ok(Prediction::new(Array3::from_shape_fn((mains.nrows(), mains.ncols() - 2 * REACH, 1), kettle)))
    }
}

fn main() -> anyhow::Result<()> {
    let house = nilm_examples::recording()?;
    let kettle = Appliance { name: "kettle".into(), on_watts: 500.0 };
    let model = Tiled::new(ShortRise, [kettle], Duration::from_secs(60))?;
    println!("{}", nilm::evaluate(&model, &house)?);

    let mut stream = Stream::with_period(&model, house.period())?;
    let mut boils = 0;
    for sample in house.samples() {
        boils += stream.push(sample)?.iter().flat_map(|update| &update.events).filter(|event| event.on).count();
    }
    println!("Live, {:?} behind the meter, it saw {boils} boils.", stream.delay());
    Ok(())
}
