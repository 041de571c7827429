//! An approximate inverse of a graph's Laplacian, by aggregation multigrid.
//!
//! Neighbour graphs of measured signals are often long chains of dense clumps, with eigenvalues near 1e-6.
//! Without this, an eigensolver takes thousands of steps on them.

use crate::error::Result;
use crate::fit::dense;
use crate::fit::graph::Graph;
use crate::fit::lanes::Lanes;
use ndarray::Array2;
use rayon::prelude::*;

const COARSEST: usize = 64;
const DAMPING: f32 = 0.8;
/// Piecewise-constant corrections fall short on smooth error, so they are stretched.
const STRETCH: f32 = 1.4;
/// Marks a node that has no edge, and so no part in the next level.
const ALONE: u32 = u32::MAX;

pub(crate) struct Multigrid<'a> {
    finest: &'a Graph,
    /// Each coarser graph, with the node in it of each node of the one before.
    levels: Vec<(Vec<u32>, Graph)>,
    /// The pseudo-inverse of the coarsest Laplacian.
    inverse: Array2<f32>,
}

impl<'a> Multigrid<'a> {
    pub fn new(finest: &'a Graph) -> Result<Self> {
        let mut levels: Vec<(Vec<u32>, Graph)> = vec![];
        loop {
            let graph = levels.last().map_or(finest, |level| &level.1);
            if graph.nodes() <= COARSEST {
                let inverse = pseudo_inverse(graph)?;
                return Ok(Self { finest, levels, inverse });
            }
            // Pairing twice shrinks a level at least fourfold, which keeps the W-cycle linear.
            let (mut parents, paired) = pair_up(graph);
            let (grandparents, coarse) = pair_up(&paired);
            parents
                .iter_mut()
                .filter(|parent| **parent != ALONE)
                .for_each(|parent| *parent = grandparents[*parent as usize]);
            levels.push((parents, coarse));
        }
    }

    /// Approximately solves Lx = b.
    pub fn solve(&self, b: &[Lanes<f32>]) -> Vec<Lanes<f32>> {
        self.cycle(self.finest, &self.levels, b)
    }

    fn cycle(&self, graph: &Graph, levels: &[(Vec<u32>, Graph)], b: &[Lanes<f32>]) -> Vec<Lanes<f32>> {
        let Some(((parents, coarse), coarser)) = levels.split_first() else {
            return self
                .inverse
                .outer_iter()
                .map(|row| row.iter().zip(b).fold(Lanes::zero(), |sum, (&entry, &b)| sum + b * entry))
                .collect();
        };
        let relax = |node: usize, residual: Lanes<f32>| {
            residual * if graph.degrees[node] > 0.0 { DAMPING / graph.degrees[node] as f32 } else { 0.0 }
        };
        let mut x: Vec<_> = b.par_iter().with_min_len(4096).enumerate().map(|(node, &b)| relax(node, b)).collect();
        let mut scratch = vec![Lanes::zero(); b.len()];
        graph.laplacian(
            &x,
            &mut scratch,
            #[inline(always)]
            |node, product| b[node] - product,
        );

        let mut coarse_b = vec![Lanes::zero(); coarse.nodes()];
        parents
            .iter()
            .zip(&scratch)
            .filter(|&(&parent, _)| parent != ALONE)
            .for_each(|(&parent, &residual)| coarse_b[parent as usize] += residual);
        let mut correction = self.cycle(coarse, coarser, &coarse_b);
        if !coarser.is_empty() {
            let mut left = coarse_b.clone();
            coarse.laplacian(
                &correction,
                &mut left,
                #[inline(always)]
                |node, product| coarse_b[node] - product,
            );
            correction
                .iter_mut()
                .zip(self.cycle(coarse, coarser, &left))
                .for_each(|(correction, more)| *correction += more);
        }
        let corrected = x.par_iter_mut().with_min_len(4096).zip(parents).filter(|&(_, &parent)| parent != ALONE);
        corrected.for_each(|(x, &parent)| *x += correction[parent as usize] * STRETCH);

        graph.laplacian(
            &x,
            &mut scratch,
            #[inline(always)]
            |node, product| x[node] + relax(node, b[node] - product),
        );
        scratch
    }
}

/// Merges each node with the neighbour that it is most strongly tied to, a free one if possible.
fn pair_up(graph: &Graph) -> (Vec<u32>, Graph) {
    let (mut parents, mut count) = (vec![ALONE; graph.nodes()], 0);
    let inverse_degrees: Vec<f32> = graph.degrees.iter().map(|&degree| degree.recip() as f32).collect();
    for node in 0..graph.nodes() {
        if parents[node] != ALONE {
            continue;
        }
        // A tie counts by its share of the lighter end. Joining a group that exists is a last resort.
        let strength = |&(other, weight): &(u32, f32)| {
            let share = weight * (inverse_degrees[node] + inverse_degrees[other as usize]);
            (if parents[other as usize] == ALONE { share } else { share / 4.0 }).to_bits()
        };
        let Some(&(other, _)) = graph.edges_of(node).iter().max_by_key(|edge| strength(edge)) else { continue };
        if parents[other as usize] == ALONE {
            parents[other as usize] = count;
            count += 1;
        }
        parents[node] = parents[other as usize];
    }
    let mut members: Vec<u32> = (0..graph.nodes() as u32).collect();
    members.par_sort_by_key(|&node| parents[node as usize]);
    let groups: Vec<&[u32]> = members.chunk_by(|&a, &b| parents[a as usize] == parents[b as usize]).collect();
    let edges_of = |group: usize| {
        groups[group]
            .iter()
            .flat_map(|&node| graph.edges_of(node as usize))
            .map(|&(to, weight)| (parents[to as usize], weight))
    };
    let coarse = Graph::merging(count as usize, edges_of);
    (parents, coarse)
}

fn pseudo_inverse(graph: &Graph) -> Result<Array2<f32>> {
    let zeros = graph.pieces().1;
    if zeros == graph.nodes() {
        return Ok(Array2::zeros((zeros, zeros)));
    }
    let (values, vectors) = dense::eigenpairs(graph, zeros..graph.nodes())?;
    // Single precision cannot carry a wider range of gains than this.
    let gains = values.mapv(|value| value.max(1e-7).recip());
    Ok(dense::product(&(&vectors * &gains), &vectors.t()).mapv(|entry| entry as f32))
}
