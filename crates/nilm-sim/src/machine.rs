use crate::cycling::{Cycling, Slot};
use crate::dice::Dice;
use crate::trace::Trace;
use crate::usage::Usage;
use std::fmt;
use std::sync::Arc;

type Run = dyn Fn(&mut Trace, &mut Dice) + Send + Sync;
type Cycle = dyn Fn(&mut Trace, Slot, &mut Dice) + Send + Sync;

/// When a machine runs, and a closure that holds its fixed parameters and writes one run.
#[derive(Clone)]
pub(crate) enum Machine {
    Used(Usage, Arc<Run>),
    Cycling(Cycling, Arc<Cycle>),
}

impl Machine {
    pub(crate) fn used(usage: Usage, run: impl Fn(&mut Trace, &mut Dice) + Send + Sync + 'static) -> Self {
        Self::Used(usage, Arc::new(run))
    }

    pub(crate) fn cycling(cycling: Cycling, run: impl Fn(&mut Trace, Slot, &mut Dice) + Send + Sync + 'static) -> Self {
        Self::Cycling(cycling, Arc::new(run))
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Used(usage, _) => usage.fmt(f),
            Self::Cycling(cycling, _) => cycling.fmt(f),
        }
    }
}
