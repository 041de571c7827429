//! Drops the points that are plainly inside the hull, before any costly work is spent on them.
//!
//! In few dimensions, a handful of simplices between a sample's points hold most of the cloud, and
//! testing a point against one is a few vector instructions. What lies inside is no vertex, and is
//! never further from a hull than the simplex's corners are, so no result depends on it.

use crate::cloud::Cloud;
use crate::panel::Panel;
use crate::search::search;
use crate::solver::{Goal, Solver};
use crate::vertices::Vertices;
use aligned_vec::avec;
use pulp::{Arch, Simd, WithSimd};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

/// In more dimensions, one simplex holds too few points.
const MAX_DIM: usize = 6;
const SAMPLE: usize = 256;
/// The simplices that are tried in each pass.
const TRIES: usize = 64;
/// A simplex is worth a test of every point if it holds this many more of the sample.
const MIN_HELD: usize = 1;
/// A point is inside if each corner weighs this much in it. Rounding is far smaller, since a
/// simplex whose weights change faster than `MAX_SLOPE` is not used.
const MIN_WEIGHT: f64 = 1e-6;
const MAX_SLOPE: f64 = 1e4;
/// The outermost of so many rows, along so many directions, are corners too.
const SEARCHED: usize = 16_384;
const DIRECTIONS: usize = 32;
/// A pass costs a small part of what solving for each row would, so passes go on while they drop one row in so many.
const LEAST_GAIN: usize = 40;
const TILE: usize = 256;

/// For each corner, the product with a lifted point that gives the corner's weight in it.
type Simplex = Vec<Vec<f64>>;

pub(crate) fn drop_interior_rows(cloud: &mut Cloud) {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut corners = vec![];
    while cloud.dim() <= MAX_DIM && cloud.rows.len() > 4 * SAMPLE {
        let before = cloud.rows.len();
        corners.extend(outermost(cloud, &mut rng));
        corners.sort_unstable();
        corners.dedup();
        let simplices = simplices(cloud, &corners);
        if simplices.is_empty() {
            return;
        }
        let parts = cloud.rows.par_chunks(8 * TILE).map(|rows| outside(cloud, rows, &simplices));
        cloud.rows = parts.collect::<Vec<_>>().concat();
        if cloud.rows.len() > before - before / LEAST_GAIN {
            return;
        }
    }
}

/// Some rows far out on all sides. As corners, they make large simplices.
fn outermost(cloud: &Cloud, rng: &mut ChaCha8Rng) -> Vec<usize> {
    let rows: Vec<usize> = cloud.rows.iter().copied().step_by(cloud.rows.len().div_ceil(SEARCHED)).collect();
    let mut direction = || (0..cloud.dim()).map(|_| rng.random_range(-1.0..1.0)).collect();
    let directions: Vec<Vec<f64>> = (0..DIRECTIONS).map(|_| direction()).collect();
    search(cloud, &rows, &directions).into_flattened()
}

fn simplices(cloud: &Cloud, outermost: &[usize]) -> Vec<Simplex> {
    let mut loose: Vec<usize> = cloud.rows.iter().copied().step_by(cloud.rows.len() / SAMPLE).collect();
    let points: Vec<_> = loose.iter().chain(outermost).map(|&row| cloud.point(row)).collect();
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
            let (mut tile, mut depths) = (Panel::new(cloud.dim()), avec![0.0; TILE]);
            let mut kept = vec![];
            for rows in rows.chunks(TILE) {
                cloud.read_tile(rows, &mut tile);
                tile.depths(simd, simplices, &mut depths);
                kept.extend(rows.iter().zip(&*depths).filter(|&(_, &depth)| depth < MIN_WEIGHT).map(|(&row, _)| row));
            }
            kept
        }
    }
    Arch::new().dispatch(Outside(cloud, rows, simplices))
}
