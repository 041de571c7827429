use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// How far a fit has come.
#[derive(Clone, Copy, Debug)]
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
