//! The files that the commands take and write.

use crate::notes::note;
use anyhow::{Result, ensure};
use nilm::prelude::*;
use std::path::Path;

/// Reads a recording, and says what reading did to it.
pub fn read(path: &Path, reader: Reader) -> Result<Recording> {
    let (recording, report) = reader.read(path)?;
    for line in report.to_string().lines() {
        note(format_args!("{}: {line}", path.display()));
    }
    Ok(recording)
}

/// Refuses, before any work is done, an output that cannot be written or would replace an input.
pub fn check_output(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(folder.is_dir() && !output.is_dir(), "{}: not a place for a file", output.display());
    let is_same = |a: &Path, b: &Path| same_file::is_same_file(a, b).unwrap_or(false);
    for input in inputs {
        let is_channel =
            is_same(folder, input.as_ref()) && output.extension().is_some_and(|extension| extension == "dat");
        ensure!(!is_same(output, input.as_ref()) && !is_channel, "{}: would overwrite an input", output.display());
    }
    Ok(nilm::check_writable(output)?)
}
