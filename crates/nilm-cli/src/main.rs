//! The `nilm` program: arguments and printing, over the library.

mod args;
mod commands;
mod progress;
mod reading;
mod stream;

use args::Command;
use clap::Parser;
use std::io::ErrorKind;
use std::process::ExitCode;

fn main() -> ExitCode {
    nilm::keep_freed_memory();
    let result = match Command::parse() {
        Command::Train(args) => commands::train(args),
        Command::Disaggregate(args) => commands::disaggregate(args),
        Command::Evaluate(args) => commands::evaluate(args),
        Command::Inspect(args) => commands::inspect(args),
        Command::Convert(args) => commands::convert(args),
        Command::Stream(args) => stream::run(args),
    };
    match result {
        // The reader of a pipe, such as `head`, has had enough.
        Err(error)
            if error.downcast_ref::<std::io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) =>
        {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
