//! Drops the points that are plainly inside the hull, before any costly work is spent on them.
//!
//! In few dimensions, a handful of simplices between a sample's points hold most of the cloud, and
//! testing a point against one is a few vector instructions. What lies inside is no vertex, and is
//! never further from a hull than the simplex's corners are, so no result depends on it.

use crate::cloud::Cloud;
use crate::panel::Panel;
use crate::solver::{Goal, Solver, Vertices};
use aligned_vec::avec;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

/// In more dimensions, one simplex holds too few points.
const MAX_DIM: usize = 6;
const SAMPLE: usize = 256;
/// The simplices that are tried in each pass.
const TRIES: usize = 32;
/// A simplex is worth a test of every point if it holds this many more of the sample.
const MIN_HELD: usize = 4;
/// A point is inside if each corner weighs this much in it. Rounding is far smaller, since a
/// simplex whose weights change faster than `MAX_SLOPE` is not used.
const MIN_WEIGHT: f64 = 1e-6;
const MAX_SLOPE: f64 = 1e4;
const TILE: usize = 256;

/// For each corner, the product with a lifted point that gives the corner's weight in it.
type Simplex = Vec<Vec<f64>>;

pub(crate) fn drop_interior_rows(cloud: &mut Cloud) {
    while cloud.dim() <= MAX_DIM && cloud.rows.len() > 8 * SAMPLE {
        let (before, simplices) = (cloud.rows.len(), simplices(cloud));
        let parts = cloud.rows.par_chunks(8 * TILE).map(|rows| outside(cloud, rows, &simplices));
        cloud.rows = parts.collect::<Vec<_>>().concat();
        if cloud.rows.len() > before * 3 / 4 {
            return;
        }
    }
}

fn simplices(cloud: &Cloud) -> Vec<Simplex> {
    let mut loose: Vec<usize> = cloud.rows.iter().copied().step_by(cloud.rows.len() / SAMPLE).collect();
    let points: Vec<_> = loose.iter().map(|&row| cloud.point(row)).collect();
    let corners = Vertices::new(cloud.dim(), points.iter().map(Vec::as_slice));
    let (mut solver, mut found) = (Solver::new(&corners), vec![]);
    for attempt in 1..=TRIES {
        // A prime stride spreads the attempts over rows that may be sorted.
        let Some(place) = (attempt * 101).checked_rem(loose.len()) else { break };
        solver.restart_without(&[]);
        cloud.read(loose.swap_remove(place), solver.query());
        solver.solve(Goal::decide(0.0));
        let is_sound = |simplex: &Simplex| simplex.iter().flatten().all(|slope| slope.abs() < MAX_SLOPE);
        let Some(simplex) = solver.simplex().filter(is_sound) else { continue };
        let rest = outside(cloud, &loose, std::slice::from_ref(&simplex));
        if rest.len() + MIN_HELD <= loose.len() {
            found.push(simplex);
            loose = rest;
        }
    }
    found
}

/// Those of `rows` that are inside none of the simplices.
fn outside(cloud: &Cloud, rows: &[usize], simplices: &[Simplex]) -> Vec<usize> {
    struct Outside<'a, 'p>(&'a Cloud<'p>, &'a [usize], &'a [Simplex]);
    impl WithSimd for Outside<'_, '_> {
        type Output = Vec<usize>;
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> Vec<usize> {
            let Self(cloud, rows, simplices) = self;
            let (mut tile, mut lifted) = (Panel::new(cloud.dim() + 1), vec![1.0; cloud.dim() + 1]);
            let (mut weights, mut kept) = (avec![0.0; TILE], vec![]);
            for rows in rows.chunks(TILE) {
                tile.clear();
                for &row in rows {
                    cloud.read(row, &mut lifted[..cloud.dim()]);
                    tile.push(&lifted);
                }
                let mut depth = [0.0; TILE];
                for simplex in simplices {
                    let mut least = [1.0; TILE];
                    for corner in simplex {
                        tile.project(simd, [corner], &mut weights);
                        least.iter_mut().zip(weights.iter()).for_each(|(a, &b)| *a = if *a < b { *a } else { b });
                    }
                    depth.iter_mut().zip(least).for_each(|(a, b)| *a = if *a > b { *a } else { b });
                }
                kept.extend(rows.iter().zip(depth).filter(|&(_, depth)| depth < MIN_WEIGHT).map(|(&row, _)| row));
            }
            kept
        }
    }
    Arch::new().dispatch(Outside(cloud, rows, simplices))
}
