//! Training recordings, cleaned, resampled and laid end to end.

use crate::load::Load;
use ndarray::{Array1, Array2, aview1, s};
use nilm_core::{Error, Recording, Result, Time};
use nilm_window::sections;
use std::ops::Range;

pub(crate) struct Dataset {
    /// (channels, cells): consumption and, if used, reactive power.
    pub inputs: Array2<f32>,
    /// (appliances, cells), with NaN where a house does not meter the appliance.
    pub targets: Array2<f32>,
    /// When each cell starts.
    pub time: Vec<Time>,
    /// The gapless stretches, which together hold every cell.
    pub sections: Vec<Range<usize>>,
}

impl Dataset {
    /// From houses that have one period and the same channels.
    pub fn new(houses: &[Recording], loads: &[Load]) -> Result<Self> {
        let mut parts = vec![];
        for house in houses {
            for rows in sections(house) {
                parts.push(house.slice(rows)?);
            }
        }
        let cells = parts.iter().map(Recording::len).sum();
        if cells == 0 {
            return Err(Error::data("mains", "has no usable readings to train on"));
        }
        let mut inputs = Array2::zeros((1 + usize::from(parts[0].reactive().is_some()), cells));
        let mut targets = Array2::from_elem((loads.len(), cells), f32::NAN);
        let time = parts.iter().flat_map(Recording::time).copied().collect();
        let mut sections: Vec<Range<usize>> = vec![];
        for part in parts {
            let start = sections.last().map_or(0, |last| last.end);
            let rows = start..start + part.len();
            inputs.slice_mut(s![0, rows.clone()]).assign(&Array1::from_iter(part.consumption()));
            if let Some(var) = part.reactive() {
                inputs.slice_mut(s![1, rows.clone()]).assign(&aview1(var));
            }
            for (load, mut target) in loads.iter().zip(targets.outer_iter_mut()) {
                if let Some(watts) = part.submeter(&load.name) {
                    target.slice_mut(s![rows.clone()]).assign(&aview1(watts));
                }
            }
            sections.push(rows);
        }
        Ok(Self { inputs, targets, time, sections })
    }

    /// Only the given stretches, each as a section. They must not cross a section's end.
    pub fn part(&self, stretches: &[Range<usize>]) -> Self {
        let cells: Vec<usize> = stretches.iter().cloned().flatten().collect();
        let mut end = 0;
        let sections = stretches.iter().map(|stretch| {
            end += stretch.len();
            end - stretch.len()..end
        });
        let pick = |all: &Array2<f32>| {
            Array2::from_shape_fn((all.nrows(), cells.len()), |(row, cell)| all[[row, cells[cell]]])
        };
        let time = cells.iter().map(|&cell| self.time[cell]).collect();
        Self { inputs: pick(&self.inputs), targets: pick(&self.targets), time, sections: sections.collect() }
    }

    pub fn consumption(&self) -> &[f32] {
        self.inputs.row(0).to_slice().expect("a row is contiguous")
    }

    pub fn len(&self) -> usize {
        self.inputs.ncols()
    }

    pub fn section_of(&self, cell: usize) -> Range<usize> {
        self.sections[self.sections.partition_point(|section| section.end <= cell)].clone()
    }

    /// The sections, cut into pieces of at most `len` cells.
    pub fn blocks(&self, len: usize) -> Vec<Range<usize>> {
        let cut = |section: &Range<usize>| {
            let end = section.end;
            section.clone().step_by(len).map(move |start| start..end.min(start + len))
        };
        self.sections.iter().flat_map(cut).collect()
    }
}

/// The cell nearest to `at` within `section`. Reading past a section's end repeats its edge, in
/// training as in prediction, so nothing is ever read across a gap.
pub(crate) fn clamp_to(section: &Range<usize>, at: isize) -> usize {
    at.clamp(section.start as isize, section.end as isize - 1) as usize
}
