//! What the program says beside its results.

use std::fmt::Display;
use std::io::{Write, stderr};

/// Writes a line to standard error. If that is closed, the work goes on unannounced.
pub fn note(text: impl Display) {
    let _ = writeln!(stderr(), "{text}");
}
