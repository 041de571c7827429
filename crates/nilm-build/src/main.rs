//! `nilm-setup`: installs libtorch and OpenBLAS for the crate in the current folder.

use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    if std::env::args_os().len() > 1 {
        println!(
            "Run nilm-setup in your crate's folder. It installs libtorch and OpenBLAS into .native, using python3."
        );
        return ExitCode::SUCCESS;
    }
    match Command::new("python3").args(["-I", "-c", include_str!("setup.py")]).status() {
        Ok(status) if status.success() => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(cause) => {
            eprintln!("error: python3: {cause}");
            ExitCode::FAILURE
        }
    }
}
