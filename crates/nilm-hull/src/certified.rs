use crate::Hull;
use crate::cloud::Cloud;
use crate::cover::Cover;
use crate::interior::drop_interior_rows;
use nilm_core::{Error, Points, Result, Selector};
use serde::{Deserialize, Serialize};

/// Selects rows so that every point is within a tolerance of their convex hull.
///
/// The default tolerance, 0, gives the exact vertices, leaving out points within 1e-9 of a facet.
/// The work grows with points × vertices. In many dimensions nearly every point is a vertex, so
/// set a [`tolerance`](Self::tolerance) or [`max_vertices`](Self::max_vertices) there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CertifiedHull {
    tolerance: f64,
    max_vertices: Option<usize>,
}

impl CertifiedHull {
    /// How far a point may stay outside, with each column scaled to [-1, 1].
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Stops at this many vertices, taking the furthest points first. [`Hull::tolerance`] then
    /// tells how close the rest came.
    pub fn max_vertices(self, max_vertices: usize) -> Self {
        Self { max_vertices: Some(max_vertices), ..self }
    }

    /// The hull of the rows of `points`.
    pub fn fit<'a>(&self, points: impl Into<Points<'a>>) -> Result<Hull> {
        let cloud = Cloud::new(points.into())?;
        let mut hull = Hull::empty(&cloud);
        self.cover(cloud, &mut hull)?;
        Ok(hull)
    }

    /// Grows `hull` to cover further points, whose rows are numbered on from those it has seen.
    ///
    /// Earlier points stay covered and need not be kept. The scaling stays that of the first fit.
    pub fn extend<'a>(&self, hull: &mut Hull, points: impl Into<Points<'a>>) -> Result<()> {
        self.cover(Cloud::scaled_by(points.into(), &hull.scaling)?, hull)
    }

    fn cover(&self, mut cloud: Cloud, hull: &mut Hull) -> Result<()> {
        let budget = self.max_vertices.unwrap_or(usize::MAX);
        Error::check_setting("tolerance", self.tolerance, 0.0..f64::INFINITY)?;
        Error::check_setting("max_vertices", budget, 1..)?;
        drop_interior_rows(&mut cloud);
        Cover::run(&cloud, hull, self.tolerance, budget);
        Ok(())
    }
}

impl Selector for CertifiedHull {
    fn select(&self, points: Points, budget: usize) -> Result<Vec<usize>> {
        Ok(self.max_vertices(budget.min(self.max_vertices.unwrap_or(usize::MAX))).fit(points)?.rows)
    }
}
