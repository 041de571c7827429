use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// How far a fit has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// What is being trained. A fit may go through several tasks.
    pub task: &'a str,
    /// The steps done in this task.
    pub step: usize,
    /// The most steps that it will take.
    pub steps: usize,
    /// The last step's training loss.
    pub loss: f64,
    /// The latest validation loss, once there is one.
    pub validation_loss: Option<f64>,
}

impl<'a> Progress<'a> {
    /// After `step` of at most `steps`, with that step's training loss and no validation loss.
    pub fn new(task: &'a str, step: usize, steps: usize, loss: f64) -> Self {
        Self { task, step, steps, loss, validation_loss: None }
    }

    /// Sets the [`validation_loss`](Self::validation_loss).
    #[must_use]
    pub fn with_validation_loss(self, validation_loss: Option<f64>) -> Self {
        Self { validation_loss, ..self }
    }
}

/// Watches a fit, and can stop it. Closures and [`CancelToken`] implement this.
pub trait Observer: Send + Sync {
    /// Called after each step. `Break` ends the fit with [`Error::Cancelled`](crate::Error::Cancelled).
    fn observe(&self, progress: &Progress) -> ControlFlow<()>;
}

impl<F: Fn(&Progress) -> ControlFlow<()> + Send + Sync> Observer for F {
    fn observe(&self, progress: &Progress) -> ControlFlow<()> {
        self(progress)
    }
}

/// An observer that lets another thread cancel a fit. Its clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// Stops the fit after its current step.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Observer for CancelToken {
    fn observe(&self, _: &Progress) -> ControlFlow<()> {
        if self.0.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
