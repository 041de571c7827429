use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

/// The result of every fallible `nilm` call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a `nilm` call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be opened, read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        cause: std::io::Error,
    },
    /// A file's content is malformed or ambiguous.
    #[error("{place}: {cause}")]
    Parse {
        /// The file and, where it is known, the line.
        place: String,
        /// What is wrong there.
        cause: String,
    },
    /// Samples, points or labels cannot be used.
    #[error("{place}: {cause}")]
    Data {
        /// The channel, row or argument.
        place: String,
        /// What is wrong there.
        cause: String,
    },
    /// A setting is outside its range.
    #[error("setting `{name}`: {cause}")]
    Setting {
        /// The setting.
        name: &'static str,
        /// What it must be, and what it was.
        cause: String,
    },
    /// The recording lacks a channel that the call needs.
    #[error("the recording has no `{name}` channel, which {need}")]
    MissingChannel {
        /// The channel.
        name: String,
        /// Why it is needed.
        need: &'static str,
    },
    /// The recording is too coarse to be resampled to the period that is needed.
    #[error("the recording has a sample every {actual:?}, but one every {needed:?} is needed")]
    Period {
        /// The period of the model or the resampling.
        needed: Duration,
        /// The period of the recording.
        actual: Duration,
    },
    /// The bytes are not a whole model file of the expected kind.
    #[error("not a usable nilm model: {0}")]
    ModelFile(String),
    /// The model file was written by a later release.
    #[error("the model file has format version {found}, but this release reads up to {supported}; upgrade nilm")]
    NewerModel {
        /// The file's format version.
        found: u32,
        /// The newest version that this release reads.
        supported: u32,
    },
    /// A stream's saved state is damaged, or is not for this model or release.
    #[error("not a usable stream state: {0}")]
    StreamState(String),
    /// The device that was asked for is absent.
    #[error("device `{0}` is not available")]
    Device(String),
    /// An iterative method diverged or ran out of iterations.
    #[error("did not converge: {0}")]
    NotConverged(String),
    /// An [`Observer`](crate::Observer) stopped the work.
    #[error("cancelled")]
    Cancelled,
    /// libtorch, LAPACK or a plugged-in part failed.
    #[error(transparent)]
    External(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// An [`Error::Data`].
    pub fn data(place: impl Display, cause: impl Display) -> Self {
        Self::Data { place: place.to_string(), cause: cause.to_string() }
    }

    /// An [`Error::Setting`].
    pub fn setting(name: &'static str, cause: impl Display) -> Self {
        Self::Setting { name, cause: cause.to_string() }
    }

    /// An [`Error::Parse`].
    pub fn parse(place: impl Display, cause: impl Display) -> Self {
        Self::Parse { place: place.to_string(), cause: cause.to_string() }
    }

    /// An [`Error::Io`].
    pub fn io(path: impl Into<PathBuf>, cause: std::io::Error) -> Self {
        Self::Io { path: path.into(), cause }
    }

    /// An [`Error::Setting`] unless `value` lies in `range`.
    ///
    /// # Errors
    /// That error, which gives the value and the range.
    pub fn check_setting<T, R>(name: &'static str, value: T, range: R) -> Result<()>
    where
        T: PartialOrd + std::fmt::Debug,
        R: std::ops::RangeBounds<T> + std::fmt::Debug,
    {
        if range.contains(&value) {
            return Ok(());
        }
        Err(Self::out_of_range(name, &format!("{value:?}"), &format!("{range:?}")))
    }

    pub(crate) fn out_of_range(name: &'static str, value: &str, range: &str) -> Self {
        Self::setting(name, format!("{value} is outside {range}"))
    }
}
