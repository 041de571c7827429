//! The follower for any disaggregator: it runs the model on its context again for each sample.

use nilm_core::{Backlog, Context, Disaggregator, Estimate, Follower, Result, Time};
use std::sync::Arc;
use std::time::Duration;

pub(crate) struct Rerun {
    pub model: Arc<dyn Disaggregator>,
    pub context: Context,
}

impl Follower for Rerun {
    fn delay(&self) -> Duration {
        self.context.after
    }

    fn context_start(&self, time: Time) -> Time {
        time - self.context.before
    }

    fn advance(&mut self, backlog: Backlog) -> Result<Option<Estimate>> {
        let Backlog { samples, estimated, is_finished, .. } = backlog;
        let Some(latest) = samples.last() else { return Ok(None) };
        let ready = samples.partition_point(|sample| is_finished || sample.time + self.context.after <= latest.time);
        if ready <= estimated {
            return Ok(None);
        }
        self.model.disaggregate_rows(&backlog.recording(0..samples.len())?, estimated..ready).map(Some)
    }
}
