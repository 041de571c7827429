//! Grows a hull until it covers a cloud: Clarkson's output-sensitive loop, run in batches.
//!
//! A point found outside gives a direction in which it is beyond every vertex. The uncovered point
//! that is furthest in that direction is a true vertex, and joins the hull.

use crate::cloud::Cloud;
use crate::hull::Hull;
use crate::search::search;
use crate::solver::{Goal, Solver};
use hashbrown::HashSet;
use rayon::prelude::*;

/// Covering this many evenly spread rows first finds the vertices that hold the bulk.
const SAMPLE: usize = 1024;
/// Under a vertex budget, each stage shrinks the tolerance by this factor.
const STAGE: f64 = 0.8;

pub(crate) struct Cover<'a, 'p> {
    cloud: &'a Cloud<'p>,
    hull: &'a mut Hull,
    budget: usize,
    /// For each row, an upper bound on its distance to the hull.
    bounds: Vec<f64>,
    taken: HashSet<usize>,
}

impl<'a, 'p> Cover<'a, 'p> {
    /// Adds rows of `cloud` to `hull` until all are within `tolerance`, or `budget` vertices are held.
    pub fn run(cloud: &'a Cloud<'p>, hull: &'a mut Hull, tolerance: f64, budget: usize) {
        let mut cover = Self { cloud, hull, budget, bounds: vec![f64::INFINITY; cloud.len()], taken: HashSet::new() };
        if cover.hull.rows.is_empty() {
            // A slanted direction makes ties, and so a start that is no vertex, unlikely.
            let slanted = (0..cloud.dim()).map(|column| (column as f64 + 2.0).sqrt()).collect();
            cover.add(search(cloud, &cloud.rows, &[slanted])[0][0]);
        }
        if budget < cover.hull.rows.len() + cloud.rows.len() {
            cover.furthest_first(tolerance);
        } else {
            let sample = cloud.rows.iter().copied().step_by(cloud.rows.len().div_ceil(SAMPLE).max(1));
            cover.cover(sample.collect(), &mut cloud.rows.clone(), tolerance);
            cover.cover_all(tolerance);
        }
        let covered =
            cloud.rows.iter().map(|&row| cover.bounds[row]).filter(|&bound| bound <= tolerance).fold(0.0, f64::max);
        let reached = cover.hull.furthest(cloud, &cover.furthest_beyond(tolerance), covered);
        let (hull, has_grown) = (cover.hull, !cover.taken.is_empty());
        hull.tolerance = hull.tolerance.map(|before| before.max(reached));
        let dropped = if tolerance == 0.0 && has_grown { redundant(hull) } else { vec![] };
        hull.finish(cloud, &dropped);
    }

    fn is_full(&self) -> bool {
        self.hull.rows.len() >= self.budget
    }

    fn add(&mut self, row: usize) {
        if !self.is_full() && self.taken.insert(row) {
            self.hull.push(self.cloud, row);
            self.bounds[row] = 0.0;
        }
    }

    fn beyond(&self, tolerance: f64) -> Vec<usize> {
        self.cloud.rows.iter().copied().filter(|&row| self.bounds[row] > tolerance).collect()
    }

    fn furthest_beyond(&self, tolerance: f64) -> Vec<usize> {
        let mut rows = self.beyond(tolerance);
        rows.par_sort_by(|&a, &b| self.bounds[b].total_cmp(&self.bounds[a]));
        rows
    }

    /// Covers to ever smaller tolerances, so that the budget goes to the furthest points.
    fn furthest_first(&mut self, tolerance: f64) {
        self.tighten(&self.cloud.rows, Goal::decide(f64::MAX));
        while !self.is_full() {
            let furthest = self.cloud.rows.iter().map(|&row| self.bounds[row]).fold(0.0, f64::max);
            if furthest <= tolerance {
                break;
            }
            self.cover_all(tolerance.max(furthest * STAGE));
        }
    }

    fn cover_all(&mut self, tolerance: f64) {
        // Neighbouring rows are often alike, so a pass in their own order gains most from warm starts.
        self.tighten(&self.beyond(tolerance), Goal::decide(tolerance));
        self.cover(self.furthest_beyond(tolerance), &mut self.beyond(tolerance), tolerance);
    }

    fn tighten(&mut self, rows: &[usize], goal: Goal) {
        for (&row, bound) in rows.iter().zip(self.hull.solve_each(self.cloud, rows, |solver| solver.solve(goal))) {
            self.bounds[row] = self.bounds[row].min(bound);
        }
    }

    /// Brings each row of `queue` within `tolerance`, by adding vertices from among `uncovered`.
    fn cover(&mut self, queue: Vec<usize>, uncovered: &mut Vec<usize>, tolerance: f64) {
        let (mut queue, mut batch, mut batch_len) = (queue.into_iter(), vec![], 8_usize);
        loop {
            batch.extend(queue.by_ref().take(batch_len.saturating_sub(batch.len())));
            batch.retain(|&row| self.bounds[row] > tolerance);
            if self.is_full() || (batch.is_empty() && queue.len() == 0) {
                return;
            }
            batch.sort_unstable();
            let solved = self.hull.solve_each(self.cloud, &batch, |solver| {
                let bound = solver.solve(Goal::decide(tolerance));
                (bound, (bound > tolerance).then(|| solver.direction()))
            });
            let mut outside = vec![];
            for (&row, (bound, direction)) in batch.iter().zip(solved) {
                self.bounds[row] = self.bounds[row].min(bound);
                outside.extend(direction.filter(|_| self.bounds[row] > tolerance).map(|direction| (row, direction)));
            }

            // Too many directions at once would mostly find the same vertices.
            let wanted = (self.hull.rows.len() / 8).clamp(8, 512);
            batch_len =
                if outside.len() > wanted { batch_len / 2 } else { batch_len + batch_len / 2 }.clamp(wanted, 16_384);
            if outside.is_empty() {
                continue;
            }
            outside.sort_by(|a, b| self.bounds[b.0].total_cmp(&self.bounds[a.0]));
            let directions: Vec<_> = outside.into_iter().take(wanted).map(|(_, direction)| direction).collect();
            uncovered.retain(|&row| self.bounds[row] > tolerance);
            for [_, furthest] in search(self.cloud, uncovered, &directions) {
                self.add(furthest);
            }
        }
    }
}

/// The vertices that lie in the hull of the others. Ties between coplanar points let those in.
fn redundant(hull: &Hull) -> Vec<usize> {
    fn is_inside<'a>(hull: &Hull, solver: &mut Solver<'a>, vertex: usize, without: &'a [usize]) -> bool {
        solver.restart_without(without);
        solver.query().copy_from_slice(hull.vertices.point(vertex));
        without.len() < hull.rows.len() && solver.solve(Goal::decide(0.0)) == 0.0
    }
    let all: Vec<usize> = (0..hull.rows.len()).collect();
    let suspect = |solver: &mut _, vertex| is_inside(hull, solver, vertex, &all[vertex..=vertex]).then_some(vertex);
    let suspects: Vec<usize> =
        (0..all.len()).into_par_iter().map_init(|| Solver::new(&hull.vertices), suspect).flatten().collect();

    // Two points within rounding of each other are both suspects, and one of them must stay.
    let mut dropped = vec![];
    for &vertex in suspects.iter().rev() {
        dropped.push(vertex);
        if !is_inside(hull, &mut Solver::new(&hull.vertices), vertex, &dropped) {
            dropped.pop();
        }
    }
    dropped
}
