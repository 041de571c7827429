use indicatif::{ProgressBar, ProgressStyle};
use nilm::{Observer, Progress};
use std::ops::ControlFlow;

/// A bar on standard error, which is drawn only on a terminal.
pub fn bar(len: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{prefix} {bar:30} {percent}% {eta} {msg}").expect("the template is valid");
    ProgressBar::new(len as u64).with_style(style)
}

pub fn observer(bar: ProgressBar) -> impl Observer {
    move |progress: &Progress| {
        if progress.step == 1 {
            bar.reset();
            bar.set_length(progress.steps as u64);
            bar.set_prefix(progress.task.to_owned());
        }
        bar.set_message(format!("loss {:.3}", progress.validation_loss.unwrap_or(progress.loss)));
        bar.set_position(progress.step as u64);
        ControlFlow::Continue(())
    }
}
