//! From points to a connected, weighted graph.

use crate::Graph;
use crate::index::{Index, Neighbour, Search};
use nilm_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// The most edges that a graph may have: a few gigabytes.
const MAX_EDGES: usize = 100_000_000;
/// A fixed kernel's weights are kept above this, so that no edge underflows to nothing.
const MIN_WEIGHT: f32 = 1e-12;
/// A flatter kernel keeps neighbours less well.
const SHARPNESS: f32 = 2.5;
/// Of each piece of a graph, this many points look for the nearest other piece, and the nearest few
/// are joined to it.
const SCOUTS: usize = 1024;
const BRIDGES: usize = 16;

/// Which points are joined, and how strongly.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Affinity {
    /// Each point is joined to this many nearest others, with weight exp(−2.5 d²/σ²), where σ is its
    /// distance to the furthest of them. The two directions of an edge are averaged.
    Neighbours(usize),
    /// As in the LE-CRNN paper: points with d² < `epsilon` are joined with weight exp(−d²/`width`).
    Epsilon {
        /// The limit on the squared distance.
        epsilon: f32,
        /// The heat kernel's width.
        width: f32,
    },
}

impl Affinity {
    pub(crate) fn check(self) -> Result<()> {
        match self {
            Self::Neighbours(count) => Error::check_setting("neighbours", count, 1..=1000),
            Self::Epsilon { epsilon, width } => {
                Error::check_setting("epsilon", epsilon, f32::MIN_POSITIVE..=f32::MAX)?;
                Error::check_setting("width", width, f32::MIN_POSITIVE..=f32::MAX)
            }
        }
    }

    pub(crate) fn search(self, points: usize) -> Search {
        match self {
            Self::Neighbours(count) => Search::nearest(count),
            Self::Epsilon { epsilon, .. } => {
                Search { count: (MAX_EDGES / points).max(1), within: epsilon.next_down(), exact: true }
            }
        }
    }

    /// Each neighbour's place and weight. They must come nearest first.
    pub(crate) fn weights(self, neighbours: &[Neighbour]) -> impl Iterator<Item = (u32, f32)> + Clone {
        let width = match self {
            Self::Neighbours(_) => {
                neighbours.last().map_or(0.0, |furthest| furthest.0 / SHARPNESS).max(f32::MIN_POSITIVE)
            }
            Self::Epsilon { width, .. } => width,
        };
        neighbours.iter().map(move |&(square, place)| (place, (-square / width).exp().max(MIN_WEIGHT)))
    }

    /// The graph on the index's places, and the number of pieces that had to be joined to make it.
    pub(crate) fn graph(self, index: &Index) -> Result<(Graph, usize)> {
        let search = self.search(index.len());
        let neighbours = index.neighbours_of_members(search);
        if search.exact && search.count < index.len() && neighbours.iter().any(|found| found.len() == search.count) {
            return Err(Error::Setting {
                name: "epsilon",
                cause: format!("joins a point to over {} others; lower it", search.count),
            });
        }
        let halves = neighbours
            .iter()
            .zip(0..)
            .flat_map(|(found, from)| self.weights(found).map(move |(to, weight)| (from, to, weight / 2.0)));
        let mut edges: Vec<(u32, u32, f32)> = halves.collect();
        drop(neighbours);

        let mut pieces = Pieces::new(index.len());
        edges.iter().for_each(|&(from, to, _)| pieces.join(from, to));
        let count = pieces.count;
        // A bridge is as strong as a typical edge. A weak one would spend a coordinate on each piece.
        let typical = if edges.is_empty() {
            1.0
        } else {
            edges.iter().map(|edge| f64::from(edge.2)).sum::<f64>() / edges.len() as f64
        };
        while pieces.count > 1 {
            for (from, to) in bridges(index, &pieces.labels()) {
                pieces.join(from, to);
                edges.push((from, to, typical as f32));
            }
        }
        Ok((Graph::from_checked_edges(index.len(), &edges), count))
    }
}

/// The shortest links from each piece but the largest to any other.
fn bridges(index: &Index, labels: &[u32]) -> Vec<(u32, u32)> {
    let mut places: Vec<usize> = (0..labels.len()).collect();
    places.sort_by_key(|&place| labels[place]);
    let mut pieces: Vec<&[usize]> = places.chunk_by(|&a, &b| labels[a] == labels[b]).collect();
    pieces.sort_by_key(|piece| piece.len());
    pieces.pop();
    let scouts: Vec<usize> =
        pieces.iter().flat_map(|piece| piece.iter().copied().step_by(piece.len().div_ceil(SCOUTS))).collect();
    let queries: Vec<&[f32]> = scouts.iter().map(|&place| index.member(place)).collect();
    let found = index.search(&queries, Search { exact: true, ..Search::nearest(1) }, |scout, place| {
        labels[place] != labels[scouts[scout]]
    });
    let mut links: Vec<(usize, Neighbour)> = scouts.into_iter().zip(found.into_iter().flatten()).collect();
    links.sort_by(|a, b| labels[a.0].cmp(&labels[b.0]).then(a.1.0.total_cmp(&b.1.0)));
    let shortest = links.chunk_by(|a, b| labels[a.0] == labels[b.0]).flat_map(|links| links.iter().take(BRIDGES));
    shortest.map(|&(from, (_, to))| (from as u32, to)).collect()
}

/// The connected pieces of a graph, by union-find.
pub(crate) struct Pieces {
    parents: Vec<u32>,
    pub count: usize,
}

impl Pieces {
    pub fn new(nodes: usize) -> Self {
        Self { parents: (0..nodes as u32).collect(), count: nodes }
    }

    fn root(&mut self, mut node: u32) -> u32 {
        while self.parents[node as usize] != node {
            self.parents[node as usize] = self.parents[self.parents[node as usize] as usize];
            node = self.parents[node as usize];
        }
        node
    }

    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
        self.count -= usize::from(a != b);
    }

    /// Each node's piece, numbered from 0.
    pub fn labels(&mut self) -> Vec<u32> {
        let (mut labels, mut next) = (vec![], 0..);
        for node in 0..self.parents.len() as u32 {
            // A root is its piece's lowest node, so it has its label already.
            let root = self.root(node);
            labels.extend(if root == node { next.next() } else { Some(labels[root as usize]) });
        }
        labels
    }
}
