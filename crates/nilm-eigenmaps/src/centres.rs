//! The centres of the index's cells, by k-means.

use crate::best::{Best, Neighbour};
use crate::panel::{Panel, Visitor, row};
use ndarray::{Array2, Axis, aview1};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

const TRAINING_POINTS_PER_CENTRE: usize = 16;
/// More of Lloyd's steps would thin the centres out where points are dense.
const STEPS: usize = 2;
const POINTS_PER_TASK: usize = 512;
/// Measuring more centres than this for a bound would cost more than the bound saves.
const MOST_HINTS: usize = 32;

#[derive(Clone, Debug)]
pub(crate) struct Centres {
    points: Array2<f32>,
    panel: Panel,
}

impl Centres {
    pub fn of(points: &Array2<f32>, count: usize, seed: u64) -> Self {
        let size = points.nrows().min(count * TRAINING_POINTS_PER_CENTRE);
        let mut sample =
            rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(seed), points.nrows(), size).into_vec();
        let mut centres = Self::in_order(&points.select(Axis(0), &sample[..count]));
        // Rows that follow each other are often alike, which speeds up their search.
        sample.sort_unstable();
        let sample = Vec::from_iter(sample.into_iter().map(|index| row(points, index)));
        for _ in 0..STEPS {
            let nearest = centres.nearest(&sample);
            let mut means = centres.points;
            let mut members = vec![0.0; count];
            for (point, (_, centre)) in sample.iter().zip(nearest) {
                members[centre as usize] += 1.0;
                let share = 1.0 / members[centre as usize];
                means
                    .row_mut(centre as usize)
                    .zip_mut_with(&aview1(point), |mean, value| *mean += share * (value - *mean));
            }
            centres = Self::in_order(&means);
        }
        centres
    }

    fn in_order(points: &Array2<f32>) -> Self {
        let mut rows = Vec::from_iter((0..points.nrows()).map(|index| row(points, index)));
        put_near_ones_together(&mut rows);
        let panel = Panel::new(points.ncols(), rows.iter().copied());
        Self { points: Array2::from_shape_vec(points.dim(), rows.concat()).expect("the rows are the same"), panel }
    }

    /// Each query's nearest centre.
    pub fn nearest(&self, queries: &[&[f32]]) -> Vec<Neighbour> {
        let task = |queries: &[&[f32]]| {
            let mut nearest = Vec::with_capacity(queries.len());
            self.each_nearest(queries, 1, |_, found| nearest.extend(found));
            nearest
        };
        queries.par_chunks(POINTS_PER_TASK).flat_map_iter(task).collect()
    }

    /// Calls `found` with each query's number and its `count` nearest centres. If that is all of them,
    /// they are in their order.
    pub fn each_nearest(&self, queries: &[&[f32]], count: usize, found: impl FnMut(usize, &[Neighbour])) {
        let latest = Best::new(count, f32::MAX);
        self.panel.scan(queries, Ranking { centres: self, queries, latest, found });
    }
}

struct Ranking<'a, F> {
    centres: &'a Centres,
    queries: &'a [&'a [f32]],
    /// The nearest centres of the latest query.
    latest: Best,
    found: F,
}

impl<F: FnMut(usize, &[Neighbour])> Visitor for Ranking<'_, F> {
    /// A query is often near the one before it, whose centres then give a tight bound.
    #[inline(always)]
    fn bound(&self, query: usize) -> f32 {
        if !(1..=MOST_HINTS).contains(&self.latest.found.len()) {
            return f32::MAX;
        }
        let to = |&(_, centre): &Neighbour| square(self.queries[query], row(&self.centres.points, centre as usize));
        // The margin covers another order of summing.
        self.latest.found.iter().map(to).fold(0.0, f32::max) * 1.001 + f32::MIN_POSITIVE
    }

    #[inline(always)]
    fn visit(&mut self, query: usize, bound: f32, first: usize, squares: &[f32]) {
        self.latest.restart(bound);
        self.latest.offer(squares, first, |_| true);
        self.latest.trim();
        (self.found)(query, &self.latest.found);
    }
}

/// The squared distance, in sums that can run side by side.
#[inline(always)]
fn square(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    let ((groups, rest), (others, other_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    for (a, b) in groups.iter().zip(others) {
        for (sum, (a, b)) in sums.iter_mut().zip(a.iter().zip(b)) {
            *sum += (a - b) * (a - b);
        }
    }
    sums.into_iter().chain(rest.iter().zip(other_rest).map(|(a, b)| (a - b) * (a - b))).sum()
}

/// Halves the centres across their longest extent, again and again. A pass over a graph in this order
/// finds most of a node's neighbours in the cache.
fn put_near_ones_together(centres: &mut [&[f32]]) {
    if centres.len() < 3 {
        return;
    }
    let furthest_from = |from| *centres.iter().max_by_key(|to| square(from, to).to_bits()).expect("there are three");
    let last = furthest_from(centres[0]);
    let first = furthest_from(last);
    let mut placed: Vec<_> = centres.iter().map(|&at| (square(at, first) - square(at, last), at)).collect();
    placed.sort_by(|a, b| a.0.total_cmp(&b.0));
    centres.iter_mut().zip(placed).for_each(|(centre, (_, sorted))| *centre = sorted);
    let (lower, upper) = centres.split_at_mut(centres.len() / 2);
    put_near_ones_together(lower);
    put_near_ones_together(upper);
}
