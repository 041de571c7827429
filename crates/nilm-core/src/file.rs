use crate::{Error, Result};
use std::io::{BufWriter, Write};
use std::path::Path;

/// Writes a file so that it is either whole or untouched, whatever fails on the way.
///
/// `fill` writes to a temporary file beside `path`, which then takes its place. It can pass up an
/// [`Error`] of its own in [`std::io::Error::other`].
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let write = || {
        // Resolving links keeps them, rather than replacing them by a file.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|file| !file.is_file()) {
            return Err(std::io::Error::other("not a regular file"));
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        let draft = tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name))?;
        if let Some(file) = existing {
            draft.as_file().set_permissions(file.permissions())?;
        }
        let mut out = BufWriter::with_capacity(1 << 16, draft);
        fill(&mut out)?;
        let draft = out.into_inner()?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        Ok(())
    };
    write().map_err(|error| error.downcast().unwrap_or_else(|cause| Error::io(path, cause)))
}
