use std::fmt::Debug;
use std::ops::RangeBounds;

/// The result of this crate's fallible calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a hull could not be built, used or restored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or an argument is outside its range.
    #[error("setting `{name}`: {value} is outside {range}")]
    Setting {
        /// Its name.
        name: &'static str,
        /// What it was.
        value: String,
        /// What it may be.
        range: String,
    },
    /// The points have no columns, or too many.
    #[error("expected 1 to {most} columns, but found {found}")]
    Dimension {
        /// The columns that they have.
        found: usize,
        /// The most that they may have.
        most: usize,
    },
    /// Further points, or directions, do not have the columns of the first points.
    #[error("expected {expected} columns, but found {found}")]
    Columns {
        /// The columns that they have.
        found: usize,
        /// The columns of the first points.
        expected: usize,
    },
    /// There are no rows, or each of them has a NaN.
    #[error("none of the {rows} rows is complete")]
    NoCompleteRow {
        /// The number of rows.
        rows: usize,
    },
    /// A coordinate is infinite.
    #[error("the value in row {row}, column {column} is infinite")]
    Infinite {
        /// Its row.
        row: usize,
        /// Its column.
        column: usize,
    },
    /// A point is so far from the hull that its distance would overflow.
    #[error("column {column} is too far out to measure")]
    TooFar {
        /// The column in which it is.
        column: usize,
    },
    /// A direction has an entry that is NaN, or 1e100 or more in size.
    #[error("direction {row} is not finite, or reaches 1e100")]
    Direction {
        /// Its row among the directions.
        row: usize,
    },
    /// What was deserialised is not a hull.
    #[error("the vertices and the scaling of the hull do not fit together")]
    Damaged,
}

pub(crate) fn check_setting<T: PartialOrd + Debug>(
    name: &'static str,
    value: T,
    range: impl RangeBounds<T> + Debug,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Error::Setting { name, value: format!("{value:?}"), range: format!("{range:?}") })
}
