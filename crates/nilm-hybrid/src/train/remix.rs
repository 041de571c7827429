//! Training crops, remixed from the parts of the recordings.
//!
//! The mains is split into each appliance's footprint and an unmetered rest. A crop puts them back
//! together from different times, so that a few days give endless new combinations.

use super::dataset::{Dataset, clamp_to};
use crate::load::Load;
use ndarray::{Array1, Array2, Array3, ArrayView1, ArrayViewMut2, Axis, s};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use std::ops::Range;

/// The chance that a crop is remixed at all.
const REMIX: f64 = 0.8;
/// The chance that an appliance in a remixed crop is taken from another time.
const SWAP: f64 = 0.6;
/// The chance that a time is drawn from an appliance's activations, and not evenly.
const NEAR_ACTIVATION: f64 = 0.4;
/// The chance that a crop is drawn where the unmetered rest is busy.
const NEAR_BUSY: f64 = 0.2;
/// The chance that a second busy stretch of the rest is laid on top.
const OVERLAY: f64 = 0.4;
/// The most made-up rectangular loads in a crop. They stand for appliances that training never saw.
const PULSES: usize = 3;
/// Smaller steps of a submeter leave no trace worth moving with it.
const EDGE_WATTS: f32 = 50.0;

pub(super) struct Remixer<'a> {
    data: &'a Dataset,
    loads: &'a [Load],
    seconds_per_cell: f32,
    /// (appliances, channels, cells): what each appliance adds to the mains.
    footprints: Array3<f32>,
    /// (channels, cells): the mains less every footprint.
    rest: Array2<f32>,
    /// For each appliance, the cells in which it is on, each with the running total of its watts.
    on: Vec<Vec<(u32, f64)>>,
    /// For each appliance, the cells in which it is metered.
    metered: Vec<Vec<u32>>,
    /// The running total of the rest's steps.
    activity: Vec<f64>,
}

/// The cells that a crop reads, and whether each lies within the section.
struct Path(Vec<(usize, bool)>);

impl<'a> Remixer<'a> {
    pub fn new(data: &'a Dataset, loads: &'a [Load], seconds_per_cell: f32) -> Self {
        let footprints = footprints(data, loads);
        let rest = &data.inputs - &footprints.sum_axis(Axis(0));
        let cells = |(watts, load): (ArrayView1<f32>, &Load)| {
            let (all, mut total) = (|| (0..).zip(watts.iter().copied()), 0.0);
            let on = all().filter(|&(_, watts)| watts > load.usage.on_watts).map(|(cell, watts)| {
                total += f64::from(watts);
                (cell, total)
            });
            (on.collect(), all().filter(|(_, watts)| !watts.is_nan()).map(|(cell, _)| cell).collect())
        };
        let (on, metered) = data.targets.outer_iter().zip(loads).map(cells).unzip();
        let mut total = 0.0;
        let activity = steps(rest.row(0)).mapv(|step| {
            total += f64::from(step.abs().min(2000.0)) + 1e-3;
            total
        });
        Self { data, loads, seconds_per_cell, footprints, rest, on, metered, activity: activity.to_vec() }
    }

    /// New crops: the mains as (crops, channels, cells), and the targets as (crops, appliances, cells).
    pub fn draw(&self, rng: &mut ChaCha8Rng, crops: usize, len: usize) -> (Array3<f32>, Array3<f32>) {
        let (mut mains, mut targets) =
            (Array3::zeros((crops, self.rest.nrows(), len)), Array3::zeros((crops, self.loads.len(), len)));
        mains
            .outer_iter_mut()
            .zip(targets.outer_iter_mut())
            .for_each(|(mains, targets)| self.fill(rng, mains, targets));
        (mains, targets)
    }

    fn fill(&self, rng: &mut ChaCha8Rng, mut mains: ArrayViewMut2<f32>, mut targets: ArrayViewMut2<f32>) {
        let len = mains.ncols();
        let appliance = rng.random_range(0..self.loads.len());
        let anchor = if rng.random_bool(NEAR_BUSY) { self.busy_cell(rng) } else { self.cell_of(rng, appliance) };
        let (base, remixed) = (self.path(rng, anchor, len, 1.0), rng.random_bool(REMIX));
        base.add(&mut mains, &self.rest, if remixed { jitter(rng, 0.15) } else { 1.0 });

        for (appliance, load) in self.loads.iter().enumerate() {
            let (truth, standby) = (self.data.targets.row(appliance), load.usage.standby_watts);
            let swapped = (remixed && rng.random_bool(SWAP)).then(|| {
                let (anchor, pace) =
                    (self.cell_of(rng, appliance), if rng.random_bool(0.5) { jitter(rng, 0.2) } else { 1.0 });
                (self.path(rng, anchor, len, pace), jitter(rng, 0.1))
            });
            let (path, gain) = swapped.as_ref().map_or((&base, 1.0), |(path, gain)| (path, *gain));
            path.add(&mut mains, &self.footprints.index_axis(Axis(0), appliance), gain);
            for ((target, &(cell, _)), &(own, inside)) in
                targets.row_mut(appliance).iter_mut().zip(&path.0).zip(&base.0)
            {
                // Where the appliance was not metered it is still in the rest, so the label is unknown.
                *target =
                    if inside && !truth[own].is_nan() { (truth[cell] - standby) * gain + standby } else { f32::NAN };
            }
        }
        if remixed {
            self.distract(rng, mains, targets);
        }
    }

    fn distract(&self, rng: &mut ChaCha8Rng, mut mains: ArrayViewMut2<f32>, mut targets: ArrayViewMut2<f32>) {
        let len = mains.ncols();
        if rng.random_bool(OVERLAY) {
            let (anchor, pace) = (self.busy_cell(rng), jitter(rng, 0.2));
            let (path, mut overlay) = (self.path(rng, anchor, len, pace), Array2::zeros(mains.dim()));
            path.add(&mut overlay.view_mut(), &self.rest, jitter(rng, 0.3));
            for (mut mains, overlay) in mains.outer_iter_mut().zip(overlay.outer_iter()) {
                let base_load = *overlay.to_vec().select_nth_unstable_by(len / 10, f32::total_cmp).1;
                mains.zip_mut_with(&overlay, |mains, watts| *mains += watts - base_load);
            }
            for (mut targets, truth) in targets.outer_iter_mut().zip(self.data.targets.outer_iter()) {
                targets
                    .iter_mut()
                    .zip(&path.0)
                    .filter(|(_, step)| truth[step.0].is_nan())
                    .for_each(|(target, _)| *target = f32::NAN);
            }
        }
        let mut active = mains.row_mut(0);
        active += -50.0 * rng.random_range(1e-3_f32..1.0).ln();
        for _ in 0..PULSES {
            if rng.random_bool(0.5) {
                let (start, watts) = (rng.random_range(0.0..len as f32), log_uniform(rng, 30.0..3500.0));
                let end = start + log_uniform(rng, 30.0..7200.0) / self.seconds_per_cell;
                for cell in start as usize..len.min(end as usize + 1) {
                    active[cell] += watts * (end.min(cell as f32 + 1.0) - start.max(cell as f32));
                }
            }
        }
    }

    fn cell_of(&self, rng: &mut ChaCha8Rng, appliance: usize) -> usize {
        let on = &self.on[appliance];
        if let Some(&(_, energy)) = on.last().filter(|_| rng.random_bool(NEAR_ACTIVATION)) {
            // By energy, or a day with a microwave's door ajar would outweigh months of cooking.
            let drawn = rng.random::<f64>() * energy;
            return on[on.partition_point(|&(_, total)| total < drawn)].0 as usize;
        }
        self.metered[appliance].choose(rng).map_or_else(|| rng.random_range(0..self.data.len()), |&cell| cell as usize)
    }

    fn busy_cell(&self, rng: &mut ChaCha8Rng) -> usize {
        let drawn = rng.random::<f64>() * self.activity[self.activity.len() - 1];
        self.activity.partition_point(|&total| total < drawn)
    }

    /// `len` cells that pass through `anchor` at a random place, `pace` cells apart.
    fn path(&self, rng: &mut ChaCha8Rng, anchor: usize, len: usize, pace: f32) -> Path {
        let (section, place) = (self.data.section_of(anchor), rng.random_range(0..len));
        let step = |index: usize| {
            let at = anchor as isize + ((index as f32 - place as f32) * pace).round() as isize;
            let cell = clamp_to(&section, at);
            (cell, cell as isize == at)
        };
        Path((0..len).map(step).collect())
    }
}

impl Path {
    fn add(&self, mains: &mut ArrayViewMut2<f32>, source: &ndarray::ArrayRef2<f32>, gain: f32) {
        for (mut mains, source) in mains.outer_iter_mut().zip(source.outer_iter()) {
            mains.iter_mut().zip(&self.0).for_each(|(mains, &(cell, _))| *mains += gain * source[cell]);
        }
    }
}

/// A factor around 1 whose logarithm has the given standard deviation.
fn jitter(rng: &mut ChaCha8Rng, deviation: f32) -> f32 {
    // Three uniform draws make a bell curve of variance 1.
    (deviation * (0..3).map(|_| rng.random_range(-1.0..1.0)).sum::<f32>()).exp()
}

fn log_uniform(rng: &mut ChaCha8Rng, range: Range<f32>) -> f32 {
    rng.random_range(range.start.ln()..range.end.ln()).exp()
}

/// Each value less the one before.
fn steps(values: ArrayView1<f32>) -> Array1<f32> {
    Array1::from_shape_fn(values.len(), |cell| values[cell] - values[cell.saturating_sub(1)])
}

fn footprints(data: &Dataset, loads: &[Load]) -> Array3<f32> {
    let mut footprints = Array3::zeros((loads.len(), data.inputs.nrows(), data.len()));
    for ((mut footprint, watts), load) in footprints.outer_iter_mut().zip(data.targets.outer_iter()).zip(loads) {
        footprint
            .row_mut(0)
            .assign(&watts.mapv(|watts| if watts.is_nan() { 0.0 } else { watts - load.usage.standby_watts }));
    }
    if data.inputs.nrows() > 1 {
        add_reactive(&mut footprints, data, loads);
    }
    add_edge_traces(&mut footprints, data);
    footprints
}

/// Submeters give no reactive power, so each appliance's is modelled as a multiple of its power plus
/// a constant while it is on, fitted to the mains' steps by least absolute error.
fn add_reactive(footprints: &mut Array3<f32>, data: &Dataset, loads: &[Load]) {
    let mut terms = vec![];
    for (appliance, load) in loads.iter().enumerate() {
        let on = data.targets.row(appliance).mapv(|watts| f32::from(watts > load.usage.on_watts));
        for term in [footprints.slice(s![appliance, 0, ..]).to_owned(), on] {
            let changes: Vec<(usize, f32)> =
                steps(term.view()).into_iter().enumerate().filter(|&(_, step)| step != 0.0).collect();
            terms.push((appliance, term, changes, 0.0));
        }
    }
    let mut unexplained = steps(data.inputs.row(1));
    // Reweighted least squares, one coefficient at a time.
    for _ in 0..60 {
        for (_, _, changes, coefficient) in &mut terms {
            let (mut pull, mut mass) = (0.0, f32::MIN_POSITIVE);
            for &(cell, step) in &*changes {
                let weight = step / (unexplained[cell].abs() + 3.0);
                (pull, mass) = (pull + weight * unexplained[cell], mass + weight * step);
            }
            *coefficient += pull / mass;
            changes.iter().for_each(|&(cell, step)| unexplained[cell] -= pull / mass * step);
        }
    }
    for (appliance, term, _, coefficient) in terms {
        footprints.slice_mut(s![appliance, 1, ..]).scaled_add(coefficient, &term);
    }
}

/// The mains and a submeter are not read at one instant, so subtracting one from the other leaves a
/// blip at each edge. Left in the rest, blips would mark where an appliance used to be; so each
/// moves into the footprint of the appliance that switched.
fn add_edge_traces(footprints: &mut Array3<f32>, data: &Dataset) {
    let rest = &data.inputs - &footprints.sum_axis(Axis(0));
    let edges: Vec<Array1<f32>> =
        footprints.outer_iter().map(|footprint| steps(footprint.row(0)).mapv(f32::abs)).collect();
    for cell in 2..data.len().saturating_sub(2) {
        let sizes = edges.iter().map(|edges| edges[cell - 1].max(edges[cell]).max(edges[cell + 1])).enumerate();
        let Some((appliance, size)) = sizes.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, size)| size > EDGE_WATTS)
        else {
            continue;
        };
        for (channel, rest) in rest.outer_iter().enumerate() {
            let mut around: [f32; 5] = std::array::from_fn(|index| rest[cell + index - 2]);
            around.sort_by(f32::total_cmp);
            footprints[[appliance, channel, cell]] += (rest[cell] - around[2]).clamp(-size, size);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use nilm_core::{Recording, Time};
    use nilm_window::Usage;
    use rand::SeedableRng;
    use std::time::Duration;

    #[test]
    fn activations_are_drawn_by_their_energy() {
        // A lamp that stays on for long uses as much as one short run.
        let watts = [vec![30.0; 500], vec![0.0; 1490], vec![1500.0; 10]].concat();
        let period = Duration::from_secs(60);
        let house = Recording::regular(Time::from_seconds(0), period, watts.clone()).unwrap();
        let loads = [Load { name: "oven".into(), usage: Usage::with_threshold(watts.clone(), 15.0).unwrap() }];
        let data = Dataset::new(&[house.with_submeter("oven", watts).unwrap()], &loads).unwrap();
        let (remixer, mut rng) = (Remixer::new(&data, &loads, 60.0), ChaCha8Rng::seed_from_u64(0));
        let in_run = (0..10_000).filter(|_| remixer.cell_of(&mut rng, 0) >= 1990).count();
        approx::assert_abs_diff_eq!(in_run as f64 / 10_000.0, NEAR_ACTIVATION / 2.0, epsilon = 0.02);
    }
}
