//! The `nilm` program: arguments and printing, over the library.

mod args;
mod commands;
mod files;
mod inspect;
mod lines;
mod model;
mod monitor;
mod notes;
mod progress;
mod reading;
mod stream;
#[cfg(feature = "train")]
mod train;

use args::Command;
use clap::Parser;
use std::io::ErrorKind;
use std::process::ExitCode;

fn main() -> ExitCode {
    let result = match Command::parse() {
        #[cfg(feature = "train")]
        Command::Train(args) => train::run(args),
        #[cfg(not(feature = "train"))]
        Command::Train(_) => Err(anyhow::anyhow!(
            "this build only predicts. Training needs libtorch: run `nilm-setup` (from `cargo install nilm-build`), \
             and then `LIBTORCH=$PWD/.native cargo install nilm-cli --features train`. See docs/install.md"
        )),
        Command::Disaggregate(args) => commands::disaggregate(args),
        Command::Evaluate(args) => commands::evaluate(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Convert(args) => commands::convert(args),
        Command::Simulate(args) => commands::simulate(args),
        Command::Stream(args) => stream::run(args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // The reader of a pipe, such as `head`, has had enough.
        Err(error)
            if error.downcast_ref().is_some_and(|error: &std::io::Error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            notes::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
