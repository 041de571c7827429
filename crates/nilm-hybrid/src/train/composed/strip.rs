//! Reads evenly spaced readings at another period, pace and phase.

/// Below this many readings to a cell, averaging would blur the steps a second time.
const FEWEST_TO_AVERAGE: f64 = 1.5;

/// Where a row of cells lies among readings.
#[derive(Clone, Copy)]
pub(super) struct Overlay {
    /// The place at which the first cell begins, in readings.
    pub first: f64,
    /// The readings in one cell.
    pub width: f64,
}

impl Overlay {
    /// Adds `gain` times the readings, which are zero beyond their ends.
    pub fn add_once(self, readings: &[f32], gain: f32, cells: &mut [f32]) {
        let cell_at = |place: f64| ((place - self.first) / self.width).clamp(0.0, cells.len() as f64);
        let touched = cell_at(0.0) as usize..cell_at(readings.len() as f64).ceil() as usize;
        let reading = |index: i64| usize::try_from(index).ok().and_then(|index| readings.get(index)).copied();
        for cell in touched {
            cells[cell] += gain * self.mean(cell, |index| reading(index).unwrap_or(0.0));
        }
    }

    /// Adds `gain` times the readings, which begin again after their end.
    pub fn add_looped(self, readings: &[f32], gain: f32, cells: &mut [f32]) {
        for (cell, watts) in cells.iter_mut().enumerate() {
            *watts += gain * self.mean(cell, |index| readings[index.rem_euclid(readings.len() as i64) as usize]);
        }
    }

    fn mean(self, cell: usize, reading: impl Fn(i64) -> f32) -> f32 {
        let start = self.first + self.width * cell as f64;
        let end = start + self.width;
        if self.width < FEWEST_TO_AVERAGE {
            return reading(start.midpoint(end).floor() as i64);
        }
        let overlap = |index: i64| (end.min(index as f64 + 1.0) - start.max(index as f64)) as f32;
        let sum: f32 = (start.floor() as i64..end.ceil() as i64).map(|index| overlap(index) * reading(index)).sum();
        sum / self.width as f32
    }
}

#[cfg(test)]
mod tests {
    use super::Overlay;
    use approx::assert_abs_diff_eq;

    #[test]
    fn cells_hold_the_means_that_are_worked_out_by_hand() {
        let overlay = Overlay { first: -3.5, width: 2.0 };
        let (mut once, mut looped) = ([0.0; 5], [0.0; 5]);
        overlay.add_once(&[4.0, 8.0, 16.0], 1.0, &mut once);
        overlay.add_looped(&[4.0, 8.0, 16.0], 0.5, &mut looped);
        assert_abs_diff_eq!(once[..], [0.0, 1.0, 9.0, 4.0, 0.0]);
        assert_abs_diff_eq!(looped[..], [4.0, 5.5, 4.5, 4.0, 5.5]);
    }

    #[test]
    fn a_step_stays_sharp_at_about_its_own_period() {
        let mut cells = [0.0; 4];
        Overlay { first: -0.7, width: 1.1 }.add_once(&[100.0, 100.0], 1.0, &mut cells);
        assert_eq!(cells, [0.0, 100.0, 0.0, 0.0]);
    }
}
