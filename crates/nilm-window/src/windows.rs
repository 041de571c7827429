use ndarray::{ArrayView2, ShapeBuilder};
use nilm_core::{Error, Recording, Result, longest_step};
use std::ops::Range;
use std::time::Duration;

/// The good sections: runs of rows without a skipped period, in which the mains and any reactive
/// power and generation are known. [`resample`](crate::resample) first to bridge short holes.
pub fn sections(recording: &Recording) -> Vec<Range<usize>> {
    let (time, reactive, skip) = (recording.time(), recording.reactive(), longest_step(recording.period()));
    let mut sections: Vec<Range<usize>> = vec![];
    for (row, watts) in recording.consumption().enumerate() {
        if watts.is_nan() || reactive.is_some_and(|var| var[row].is_nan()) {
            continue;
        }
        match sections.last_mut() {
            Some(section) if section.end == row && time[row] - time[row - 1] <= skip => section.end += 1,
            _ => sections.push(row..row + 1),
        }
    }
    sections
}

/// Fills `out` with the values from `start` on. Beyond either end of `values` it repeats that end,
/// so that the first and last rows of a section get windows too, and nothing is read across a gap.
///
/// # Panics
/// If there are no values.
pub fn copy_with_edges<T: Copy>(values: &[T], start: isize, out: &mut [T]) {
    let (before, rest) = out.split_at_mut(((-start).max(0) as usize).min(out.len()));
    before.fill(values[0]);
    let remaining = &values[(start.max(0) as usize).min(values.len())..];
    let (inside, after) = rest.split_at_mut(remaining.len().min(rest.len()));
    inside.copy_from_slice(&remaining[..inside.len()]);
    after.fill(values[values.len() - 1]);
}

/// The cells of `period` in a block whose familiarity is judged: about half an hour of them.
pub fn block_len(period: Duration) -> usize {
    ((1800.0 / period.as_secs_f64()) as usize).next_power_of_two().clamp(4, 64)
}

/// Overlapping windows of `values`, one in each row, as a view that copies nothing.
///
/// # Errors
/// [`Error::Setting`] unless `length` is from 1 to the number of values, and `stride` is at least 1.
pub fn sliding<T>(values: &[T], length: usize, stride: usize) -> Result<ArrayView2<'_, T>> {
    Error::check_setting("length", length, 1..=values.len())?;
    Error::check_setting("stride", stride, 1..)?;
    let count = (values.len() - length) / stride + 1;
    let shape = (count, length).strides((stride.min(values.len()), 1));
    ArrayView2::from_shape(shape, values).map_err(|cause| Error::data("windows", cause))
}

/// Where a recording's sliding windows lie. None crosses a gap.
///
/// The same `Windows` cuts inputs and targets, so they stay aligned: [`views`](Self::views) of a
/// submeter are sequence targets, and [`points`](Self::points) of it are point targets.
#[derive(Clone, Debug)]
pub struct Windows {
    sections: Vec<Range<usize>>,
    rows: usize,
    length: usize,
    stride: usize,
}

impl Windows {
    /// Windows of `length` rows, `stride` rows apart, within each of the [`sections`].
    ///
    /// # Errors
    /// [`Error::Setting`] if either is zero.
    pub fn new(recording: &Recording, length: usize, stride: usize) -> Result<Self> {
        Error::check_setting("length", length, 1..)?;
        Error::check_setting("stride", stride, 1..)?;
        let sections = sections(recording).into_iter().filter(|section| section.len() >= length).collect();
        Ok(Self { sections, rows: recording.len(), length, stride })
    }

    /// Each window's first row.
    pub fn starts(&self) -> impl Iterator<Item = usize> {
        self.sections.iter().flat_map(|section| (section.start..=section.end - self.length).step_by(self.stride))
    }

    /// One (windows, length) view of `channel` for each section.
    ///
    /// # Errors
    /// [`Error::Data`] unless the channel has the recording's rows.
    pub fn views<'a>(&self, channel: &'a [f32]) -> Result<Vec<ArrayView2<'a, f32>>> {
        self.check(channel)?;
        self.sections.iter().map(|section| sliding(&channel[section.clone()], self.length, self.stride)).collect()
    }

    /// The value of `channel` at `offset` within each window.
    ///
    /// # Errors
    /// As for [`views`](Self::views), and [`Error::Setting`] for an offset beyond the window.
    pub fn points(&self, channel: &[f32], offset: usize) -> Result<Vec<f32>> {
        self.check(channel)?;
        Error::check_setting("offset", offset, 0..self.length)?;
        Ok(self.starts().map(|start| channel[start + offset]).collect())
    }

    fn check(&self, channel: &[f32]) -> Result<()> {
        if channel.len() == self.rows {
            return Ok(());
        }
        Err(Error::data("channel", format!("has {} rows, but the windows were cut from {}", channel.len(), self.rows)))
    }
}
