use crate::index::{Index, Search, centre_of, centred, row};
use crate::{Affinity, Solver};
use hashbrown::HashMap;
use ndarray::{Array1, Array2, ArrayView1, Axis};
use nilm_core::{Embedder, Embedding, Error, Points, Result};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

/// The Nyström extension divides by 1 − λ. Near λ = 1 that blows up, so it is kept above this.
const MIN_DIVISOR: f64 = 0.25;

/// Settings for Laplacian eigenmaps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Eigenmaps {
    components: usize,
    affinity: Affinity,
    landmarks: Option<usize>,
    solver: Solver,
    seed: u64,
}

impl Default for Eigenmaps {
    fn default() -> Self {
        Self { components: 8, affinity: Affinity::Neighbours(15), landmarks: None, solver: Solver::Auto, seed: 0 }
    }
}

impl Eigenmaps {
    /// The number of coordinates: 8 by default.
    pub fn components(self, components: usize) -> Self {
        Self { components, ..self }
    }

    /// The graph: 15 nearest neighbours by default.
    pub fn affinity(self, affinity: Affinity) -> Self {
        Self { affinity, ..self }
    }

    /// Builds the graph on at most this many random distinct points, and maps the others as new ones.
    pub fn landmarks(self, landmarks: usize) -> Self {
        Self { landmarks: Some(landmarks), ..self }
    }

    /// The eigensolver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Seeds the choice of landmarks and of the neighbour search's cells.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits a map to the rows of `points`.
    pub fn fit<'a>(&self, points: impl Into<Points<'a>>) -> Result<Eigenmap> {
        Ok(self.fit_nodes(points.into(), self.components)?.0)
    }

    /// Fits a map, and gives the coordinates of the same points, one row each.
    pub fn fit_transform<'a>(&self, points: impl Into<Points<'a>>) -> Result<(Eigenmap, Array2<f64>)> {
        let points = points.into();
        let (map, nodes) = self.fit_nodes(points, self.components)?;
        let coordinates =
            nodes.map_or_else(|| map.transform(points), |nodes| Ok(map.coordinates.select(Axis(0), &nodes)))?;
        Ok((map, coordinates))
    }

    /// The map and, if every point is in the graph, each point's node. Where there are few distinct
    /// points, the map may have as few as `least` coordinates.
    fn fit_nodes(&self, points: Points, least: usize) -> Result<(Eigenmap, Option<Vec<usize>>)> {
        self.affinity.check()?;
        let centre = centre_of(points);
        let (distinct, nodes) = self.choose_nodes(centred(points, &centre)?)?;
        if distinct.nrows() <= least {
            return Err(Error::data(
                "points",
                format!("{least} components need more distinct points than {}", distinct.nrows()),
            ));
        }
        let index = self.index(distinct);
        let (graph, pieces) = self.affinity.graph(&index)?;
        let pairs = graph.eigenpairs(self.components.min(index.len() - 1), self.solver)?;
        let mut coordinates = Array2::zeros(pairs.vectors.dim());
        index
            .order
            .iter()
            .zip(pairs.vectors.outer_iter())
            .for_each(|(&node, vector)| coordinates.row_mut(node).assign(&vector));
        Ok((Eigenmap { settings: *self, centre, index, coordinates, eigenvalues: pairs.values, pieces }, nodes))
    }

    fn choose_nodes(&self, points: Array2<f32>) -> Result<(Array2<f32>, Option<Vec<usize>>)> {
        let (mut seen, mut rows) = (HashMap::<&[u32], usize>::with_capacity(points.nrows()), vec![]);
        let node_of = |index| {
            *seen.entry(bytemuck::cast_slice(row(&points, index))).or_insert_with(|| {
                rows.push(index);
                rows.len() - 1
            })
        };
        let mut nodes = Some((0..points.nrows()).map(node_of).collect());
        if let Some(landmarks) = self.landmarks.filter(|&landmarks| landmarks < rows.len()) {
            let chosen = rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(self.seed), rows.len(), landmarks);
            (rows, nodes) = (chosen.into_iter().map(|node| rows[node]).collect(), None);
        }
        let values = rows.iter().flat_map(|&index| row(&points, index)).copied().collect();
        Ok((
            Array2::from_shape_vec((rows.len(), points.ncols()), values)
                .map_err(|cause| Error::data("points", cause))?,
            nodes,
        ))
    }

    fn index(&self, points: Array2<f32>) -> Index {
        Index::new(points, if let Affinity::Neighbours(count) = self.affinity { count } else { 1 }, self.seed)
    }
}

/// A fitted map, which also places new points.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Eigenmap {
    settings: Eigenmaps,
    centre: Vec<f64>,
    index: Index,
    /// For each of the index's points.
    coordinates: Array2<f64>,
    eigenvalues: Array1<f64>,
    pieces: usize,
}

impl Eigenmap {
    /// Each coordinate's eigenvalue, in increasing order.
    pub fn eigenvalues(&self) -> ArrayView1<'_, f64> {
        self.eigenvalues.view()
    }

    /// The number of pieces that the graph had before they were joined.
    pub fn pieces(&self) -> usize {
        self.pieces
    }

    /// The coordinates of any points, one row each.
    ///
    /// A point of the graph gets its own. Any other gets the weighted mean of its neighbours',
    /// divided by 1 − λ (the Nyström extension), or the nearest point's if it has no neighbour.
    pub fn transform<'a>(&self, points: impl Into<Points<'a>>) -> Result<Array2<f64>> {
        let (points, affinity) = (centred(points.into(), &self.centre)?, self.settings.affinity);
        let queries: Vec<&[f32]> = (0..points.nrows()).map(|index| row(&points, index)).collect();
        let gains = self.eigenvalues.mapv(|value| (1.0 - value).max(MIN_DIVISOR).recip());
        let of_place = |place: u32| self.coordinates.row(self.index.order[place as usize]);
        let mut coordinates = Array2::zeros((queries.len(), gains.len()));
        let (mut found, mut lonely) =
            (self.index.search(&queries, affinity.search(self.index.len().max(queries.len())), |_, _| true), vec![]);
        lonely.extend((0..queries.len()).filter(|&query| found[query].is_empty()));
        let nearest = self.index.search(
            &lonely.iter().map(|&query| queries[query]).collect::<Vec<_>>(),
            Search { exact: true, ..Search::nearest(1) },
            |_, _| true,
        );
        lonely
            .into_iter()
            .zip(nearest)
            .for_each(|(query, nearest)| found[query] = nearest.into_iter().map(|(_, place)| (0.0, place)).collect());

        for (neighbours, mut out) in found.iter().zip(coordinates.outer_iter_mut()) {
            if let Some(&(0.0, same)) = neighbours.first() {
                out.assign(&of_place(same));
                continue;
            }
            let total: f64 = affinity.weights(neighbours).map(|(_, weight)| f64::from(weight)).sum();
            affinity
                .weights(neighbours)
                .for_each(|(place, weight)| out.scaled_add(f64::from(weight) / total, &of_place(place)));
            out *= &gains;
        }
        Ok(coordinates)
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    settings: Eigenmaps,
    centre: Vec<f64>,
    points: Vec<f32>,
    coordinates: Vec<f64>,
    eigenvalues: Vec<f64>,
    pieces: usize,
}

impl From<Eigenmap> for Stored {
    fn from(Eigenmap { settings, centre, index, coordinates, eigenvalues, pieces }: Eigenmap) -> Self {
        Self {
            settings,
            centre,
            points: index.points.into_iter().collect(),
            coordinates: coordinates.into_iter().collect(),
            eigenvalues: eigenvalues.to_vec(),
            pieces,
        }
    }
}

impl TryFrom<Stored> for Eigenmap {
    type Error = Error;

    fn try_from(Stored { settings, centre, points, coordinates, eigenvalues, pieces }: Stored) -> Result<Self> {
        settings.affinity.check()?;
        let damaged = || Error::data("stored eigenmap", "its points and coordinates do not fit together");
        let nodes = points.len().checked_div(centre.len()).filter(|&nodes| nodes > 0).ok_or_else(damaged)?;
        let points = Array2::from_shape_vec((nodes, centre.len()), points).map_err(|_| damaged())?;
        let coordinates = Array2::from_shape_vec((nodes, eigenvalues.len()), coordinates).map_err(|_| damaged())?;
        let index = settings.index(centred((&points).into(), &vec![0.0; centre.len()])?);
        Ok(Self { settings, centre, index, coordinates, eigenvalues: eigenvalues.into(), pieces })
    }
}

/// Unlike [`Eigenmaps::fit`], this gives fewer coordinates where there are too few distinct points.
impl Embedder for Eigenmaps {
    fn name(&self) -> &str {
        "eigenmaps"
    }

    fn learn(&self, points: Points) -> Result<Box<dyn Embedding>> {
        Ok(Box::new(self.fit_nodes(points, 1)?.0))
    }

    fn restore(&self, saved: &str) -> Result<Box<dyn Embedding>> {
        Ok(Box::new(serde_json::from_str::<Eigenmap>(saved).map_err(|cause| Error::data("stored eigenmap", cause))?))
    }
}

impl Embedding for Eigenmap {
    fn embed(&self, points: Points) -> Result<Array2<f32>> {
        Ok(self.transform(points)?.mapv(|coordinate| coordinate as f32))
    }

    fn save(&self) -> Result<String> {
        serde_json::to_string(self).map_err(|cause| Error::External(cause.into()))
    }
}
