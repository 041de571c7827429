//! From points to a connected, weighted graph.

use crate::affinity::Affinity;
use crate::best::Neighbour;
use crate::error::{Error, Result};
use crate::fit::graph::Graph;
use crate::fit::pieces::Pieces;
use crate::index::{Index, Search};

/// Of each piece of a graph, this many points look for the nearest other piece, and the nearest few
/// are joined to it.
const SCOUTS: usize = 1024;
const BRIDGES: usize = 16;

/// The graph on the index's places, and the number of pieces that had to be joined to make it.
pub(crate) fn connected_graph(affinity: Affinity, index: &Index) -> Result<(Graph, usize)> {
    let search = affinity.search(index.len());
    let neighbours = index.neighbours_of_members(search);
    if search.exact && search.count < index.len() && neighbours.iter().any(|found| found.len() == search.count) {
        return Err(Error::EpsilonTooLarge { most: search.count });
    }
    let halves = neighbours
        .iter()
        .zip(0..)
        .flat_map(|(found, from)| affinity.weights(found).map(move |(to, weight)| (from, to, weight / 2.0)));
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
