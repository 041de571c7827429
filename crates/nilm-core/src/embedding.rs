use crate::error::{Error, Result};
use ndarray::Array2;
use nilm_points::Points;

/// Settings from which an [`Embedding`] is learnt.
pub trait Embedder: Send + Sync {
    /// Names this kind of embedding in a model file.
    fn name(&self) -> &str;

    /// Learns an embedding from training points.
    ///
    /// # Errors
    /// If the points or the settings cannot be used, or the method fails on them.
    fn learn(&self, points: Points) -> Result<Box<dyn Embedding>>;

    /// Rebuilds an embedding from what its [`save`](Embedding::save) gave.
    ///
    /// # Errors
    /// [`Error::Data`] if the text is damaged, or is that of another kind of embedding.
    fn restore(&self, saved: &str) -> Result<Box<dyn Embedding>>;
}

/// A fitted map from points to new coordinates.
pub trait Embedding: Send + Sync {
    /// One row of coordinates for each point.
    ///
    /// # Errors
    /// [`Error::Data`] if the points cannot be used, or lack the columns that it was learnt from.
    fn embed(&self, points: Points) -> Result<Array2<f32>>;

    /// The whole map as text, for a model file.
    ///
    /// # Errors
    /// If the map cannot be written as text.
    fn save(&self) -> Result<String>;
}

/// The embedding that leaves points as they are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Identity;

impl Embedder for Identity {
    fn name(&self) -> &str {
        "identity"
    }

    fn learn(&self, _: Points) -> Result<Box<dyn Embedding>> {
        Ok(Box::new(Self))
    }

    fn restore(&self, saved: &str) -> Result<Box<dyn Embedding>> {
        if saved.is_empty() {
            Ok(Box::new(Self))
        } else {
            Err(Error::data("identity embedding", "has no state to restore"))
        }
    }
}

impl Embedding for Identity {
    fn embed(&self, points: Points) -> Result<Array2<f32>> {
        Ok(points.to_f32())
    }

    fn save(&self) -> Result<String> {
        Ok(String::new())
    }
}
