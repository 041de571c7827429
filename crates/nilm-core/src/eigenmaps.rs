//! Plugs `nilm-eigenmaps` into this crate's traits and errors.

use crate::embedding::{Embedder, Embedding};
use crate::error::{Error, Result};
use ndarray::Array2;
use nilm_eigenmaps::{Eigenmap, Eigenmaps};
use nilm_points::Points;

impl From<nilm_eigenmaps::Error> for Error {
    fn from(error: nilm_eigenmaps::Error) -> Self {
        use nilm_eigenmaps::Error::*;
        match error {
            Setting { name, value, range } => Self::out_of_range(name, &value, &range),
            EpsilonTooLarge { .. } => Self::setting("epsilon", error),
            Empty { .. } | Columns { .. } | Value { .. } | TooFewPoints { .. } => Self::data("points", error),
            Edge { .. } | TooFewEdges { .. } | IsolatedNode { .. } => Self::data("graph", error),
            Damaged => Self::data("stored eigenmap", error),
            NotConverged { .. } | Overflow | DependentVectors | Lapack(_) => Self::NotConverged(error.to_string()),
            _ => Self::External(error.into()),
        }
    }
}

/// It learns fewer coordinates where there are too few distinct points. Learning needs the feature
/// `eigenmaps-fit`, and is an [`Error::Setting`] without it.
impl Embedder for Eigenmaps {
    fn name(&self) -> &str {
        "eigenmaps"
    }

    #[cfg(feature = "eigenmaps-fit")]
    fn learn(&self, points: Points) -> Result<Box<dyn Embedding>> {
        Ok(Box::new(self.fit_up_to(points)?))
    }

    #[cfg(not(feature = "eigenmaps-fit"))]
    fn learn(&self, _: Points) -> Result<Box<dyn Embedding>> {
        Err(Error::setting("embedder", "learning eigenmaps needs LAPACK; build nilm with its `train` feature"))
    }

    fn restore(&self, saved: &str) -> Result<Box<dyn Embedding>> {
        let map: Eigenmap = serde_json::from_str(saved).map_err(|cause| Error::data("stored eigenmap", cause))?;
        Ok(Box::new(map))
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
