//! Neighbour search: points in k-means cells, of which a query scans the nearest.
//!
//! The triangle inequality skips cells that cannot help, which keeps the search exact. On large
//! inputs a query also stops after a number of cells, set by the recall that a sample needs.

use crate::best::{Best, Neighbour, order};
use crate::centres::Centres;
use crate::error::{Result, check_setting};
use crate::panel::{Panel, Visitor, row};
use crate::scaling::Scaling;
use ndarray::Array2;
use nilm_points::Points;
use rayon::prelude::*;
use std::ops::Range;

/// Neighbours are exact for up to this many distinct points. Beyond, at least 95% of them are.
pub const EXACT_UP_TO: usize = 30_000;

/// The recall on the sample, with a margin over the 0.95 that is promised for the whole.
const SAMPLE_RECALL: f64 = 0.975;
const RECALL_SAMPLE: usize = 512;
const QUERIES_PER_TASK: usize = 512;

/// For each row of `points`, the rows of its `count` nearest others, nearest first.
///
/// ```
/// let points = ndarray::array![[0.], [1.], [5.]];
/// assert_eq!(nilm_eigenmaps::nearest_neighbours(&points, 1)?, ndarray::array![[1], [0], [1]]);
/// # Ok::<(), nilm_eigenmaps::Error>(())
/// ```
///
/// # Errors
/// [`Setting`](crate::Error::Setting) unless `count` is at least 1 and below the number of points, and
/// [`Empty`](crate::Error::Empty) or [`Value`](crate::Error::Value) for unusable points.
pub fn nearest_neighbours<'a>(points: impl Into<Points<'a>>, count: usize) -> Result<Array2<usize>> {
    let points = points.into();
    check_setting("count", count, 1..points.dim().0)?;
    let index = Index::new(Scaling::of(points).apply(points)?, count, 0);
    let mut rows = Array2::zeros((index.len(), count));
    for (place, found) in index.neighbours_of_members(Search::nearest(count)).into_iter().enumerate() {
        rows.row_mut(index.order[place])
            .iter_mut()
            .zip(found)
            .for_each(|(row, (_, other))| *row = index.order[other as usize]);
    }
    Ok(rows)
}

/// What to look for: the nearest `count` within a squared distance.
#[derive(Clone, Copy)]
pub(crate) struct Search {
    pub count: usize,
    pub within: f32,
    pub exact: bool,
}

impl Search {
    pub fn nearest(count: usize) -> Self {
        Self { count, within: f32::MAX, exact: false }
    }
}

#[derive(Clone, Debug)]
struct Cell {
    places: Range<usize>,
    panel: Panel,
    radius: f32,
}

#[derive(Clone, Debug)]
pub(crate) struct Index {
    pub points: Array2<f32>,
    /// The row of `points` at each place. Places go cell by cell, so neighbours are near in memory.
    pub order: Vec<usize>,
    centres: Centres,
    cells: Vec<Cell>,
    probes: usize,
}

impl Index {
    /// An index of at least one point, calibrated for `count` neighbours.
    pub fn new(points: Array2<f32>, count: usize, seed: u64) -> Self {
        let (len, dim) = points.dim();
        let cells = ((2.5 * (len as f64).sqrt()) as usize).min(len / 64).max(1);
        let centres = Centres::of(&points, cells, seed);
        let nearest = centres.nearest(&Vec::from_iter((0..len).map(|index| row(&points, index))));
        let mut order: Vec<usize> = (0..len).collect();
        order.par_sort_by_key(|&row| nearest[row].1);
        let cell = |cell: usize| {
            let start = |cell: usize| order.partition_point(|&row| (nearest[row].1 as usize) < cell);
            let (places, members) = (start(cell)..start(cell + 1), &order[start(cell)..start(cell + 1)]);
            let radius = members.iter().map(|&row| nearest[row].0).fold(0.0, f32::max).sqrt();
            Cell { places, panel: Panel::new(dim, members.iter().map(|&member| row(&points, member))), radius }
        };
        let cells: Vec<Cell> = (0..cells).into_par_iter().map(cell).collect();
        let mut index = Self { points, order, centres, probes: cells.len(), cells };
        if len > EXACT_UP_TO {
            index.probes = index.probes_needed(count);
        }
        index
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn member(&self, place: usize) -> &[f32] {
        row(&self.points, self.order[place])
    }

    /// How many of its nearest cells a query must scan to reach the recall.
    fn probes_needed(&self, count: usize) -> usize {
        let places: Vec<usize> = (0..self.len()).step_by(self.len() / RECALL_SAMPLE).collect();
        let queries: Vec<&[f32]> = places.iter().map(|&place| self.member(place)).collect();
        let truth = self.search(&queries, Search::nearest(count), |query, place| place != places[query]);
        let mut ranks = vec![];
        self.centres.each_nearest(&queries, self.cells.len(), |query, cells| {
            for &(_, place) in &truth[query] {
                // With all cells wanted, they come in their order.
                let own = cells[self.cells.partition_point(|cell| cell.places.end <= place as usize)].0;
                ranks.push(cells.iter().filter(|other| other.0 <= own).count());
            }
        });
        ranks.sort_unstable();
        ranks.get((ranks.len() as f64 * SAMPLE_RECALL) as usize).map_or(self.cells.len(), |&rank| rank.max(4))
    }

    /// Each member's neighbours among the others, in the order of places.
    pub fn neighbours_of_members(&self, search: Search) -> Vec<Vec<Neighbour>> {
        self.search(&(0..self.len()).map(|place| self.member(place)).collect::<Vec<_>>(), search, |query, place| {
            query != place
        })
    }

    /// Each query's neighbours, nearest first, among the places that `accept(query, place)` allows.
    pub fn search(
        &self,
        queries: &[&[f32]],
        search: Search,
        accept: impl Fn(usize, usize) -> bool + Sync,
    ) -> Vec<Vec<Neighbour>> {
        let per_task = (queries.len() / 2).clamp(16, QUERIES_PER_TASK);
        let task = |(task, queries): (usize, &[&[f32]])| {
            self.search_together(queries, search, |query, place| accept(task * per_task + query, place))
        };
        queries.par_chunks(per_task).enumerate().flat_map_iter(task).collect()
    }

    fn search_together(
        &self,
        queries: &[&[f32]],
        search: Search,
        accept: impl Fn(usize, usize) -> bool,
    ) -> Vec<Vec<Neighbour>> {
        // Each query's own cell goes first, to give a tight bound by which the others can be skipped.
        let mut visitors = vec![[vec![], vec![]]; self.cells.len()];
        let probes = if search.exact { self.cells.len() } else { self.probes };
        self.centres.each_nearest(queries, probes, |query, cells| {
            let own = cells.iter().copied().min_by(order);
            for &(square, cell) in cells {
                visitors[cell as usize][usize::from(own != Some((square, cell)))].push((query, square.sqrt()));
            }
        });
        let mut best = vec![Best::new(search.count, search.within); queries.len()];
        for round in 0..2 {
            for (cell, visitors) in self.cells.iter().zip(&mut visitors) {
                let visitors = &mut visitors[round];
                // The margin covers rounding in the three distances.
                visitors.retain(|&(query, distance)| distance * 0.9999 - cell.radius <= best[query].bound.sqrt());
                if visitors.is_empty() {
                    continue;
                }
                let visiting = Vec::from_iter(visitors.iter().map(|&(query, _)| queries[query]));
                let visit = Visit { visitors, best: &mut best, first_place: cell.places.start, accept: &accept };
                cell.panel.scan(&visiting, visit);
            }
            best.iter_mut().for_each(Best::trim);
        }
        best.iter_mut().for_each(|best| best.found.sort_unstable_by(order));
        best.iter().map(|best| best.found.clone()).collect()
    }
}

/// A cell's scan, for those of the queries that visit it.
struct Visit<'a, A> {
    visitors: &'a [(usize, f32)],
    best: &'a mut [Best],
    first_place: usize,
    accept: &'a A,
}

impl<A: Fn(usize, usize) -> bool> Visitor for Visit<'_, A> {
    #[inline(always)]
    fn bound(&self, visitor: usize) -> f32 {
        self.best[self.visitors[visitor].0].bound
    }

    #[inline(always)]
    fn visit(&mut self, visitor: usize, _: f32, first: usize, squares: &[f32]) {
        let query = self.visitors[visitor].0;
        self.best[query].offer(squares, self.first_place + first, |place| (self.accept)(query, place));
    }
}
