//! Changes a real home after its model was trained, and prints what the estimates do.
//!
//! The added loads come from the simulator that training also uses, so real ones may do more harm.

use clap::Parser;
use nilm::eval::Report;
use nilm::prelude::*;
use nilm::sim::{Device, Kind, Region, Solar, Window};
use nilm::window::resample;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use std::path::PathBuf;

/// The devices of each kind that are tried.
const DEVICES: u64 = 8;

#[derive(Parser)]
struct Args {
    model: PathBuf,
    /// Later days of the model's home, with submeters
    recording: PathBuf,
}

fn with_added(house: &Recording, added: &[f32]) -> nilm::Result<Recording> {
    house.map_channels(|name, watts| match name {
        "mains" => watts.iter().zip(added).map(|(watts, added)| watts + added).collect(),
        _ => watts.to_vec(),
    })
}

/// What `fill` draws at each of the home's rows.
fn simulated(house: &Recording, fill: impl FnOnce(&mut Window)) -> nilm::Result<Vec<f32>> {
    let start = house.time()[0];
    let cell = |time: Time| (time - start).div_duration_f64(house.period()).round() as usize;
    let mut watts = vec![0.0; cell(house.time()[house.len() - 1]) + 1];
    fill(&mut Window::new(start, house.period(), &mut watts)?);
    Ok(house.time().iter().map(|&time| watts[cell(time)]).collect())
}

/// The mean over the appliances of the logarithm of their MAE.
fn log_error(report: &Report) -> f64 {
    let logs: Vec<f64> = report.appliances.iter().filter_map(|row| row.model.mae).map(f64::ln).collect();
    logs.iter().sum::<f64>() / logs.len() as f64
}

/// The change in an appliance's estimated energy over the true one, when it draws `gain` times as much.
fn followed(model: &HybridModel, house: &Recording, name: &str, watts: &[f32], gain: f32) -> nilm::Result<f64> {
    let standby = nilm::window::Usage::find(watts.iter().copied()).map_or(0.0, |usage| usage.standby_watts);
    let change: Vec<f32> = watts.iter().map(|watts| (gain - 1.0) * (watts - standby).max(0.0)).collect();
    let total = |watts: Vec<f32>| watts.into_iter().filter(|watts| !watts.is_nan()).map(f64::from).sum::<f64>();
    let energy = |house: &Recording| -> nilm::Result<f64> {
        Ok(total(model.disaggregate(house)?.watts_of(name).map(|watts| watts.to_vec()).unwrap_or_default()))
    };
    Ok((energy(&with_added(house, &change)?)? - energy(house)?) / total(change))
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let model = HybridModel::load(args.model)?;
    let house = nilm::read(args.recording)?;
    let house = resample(&house, house.period())?;
    let unchanged = log_error(&nilm::evaluate(&model, &house)?);

    for kind in [None, Some(Kind::EvCharger), Some(Kind::Heater)] {
        let mut rise = 0.0;
        for seed in 0..DEVICES {
            let rng = &mut ChaCha8Rng::seed_from_u64(seed);
            let added = simulated(&house, |window| match kind {
                Some(kind) => Device::draw(kind, Region::Europe, rng).fill(window),
                None => Solar::draw(Region::Europe, rng).fill(window),
            })?;
            rise += (log_error(&nilm::evaluate(&model, &with_added(&house, &added)?)?) - unchanged) / DEVICES as f64;
        }
        println!("with {}: {:.2} times the MAE", kind.map_or("solar", Kind::name), rise.exp());
    }
    for (name, watts) in house.submeters() {
        let more = followed(&model, &house, name, watts, 1.25)?;
        let less = followed(&model, &house, name, watts, 0.85)?;
        println!("{name}: its estimate follows {more:.2} of a rise by 25%, and {less:.2} of a fall by 15%");
    }
    Ok(())
}
