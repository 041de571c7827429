//! One HTML page that shows an estimate, and works offline.

use crate::scorer::Scorer;
use nilm_core::{Error, Estimate, Result, Time, write_atomically};
use nilm_window::{DailyEnergy, TimeZone, daily_energy};
use serde_json::json;
use std::path::Path;

/// The charts hold about this many numbers in all, which keeps a year quick to open.
const MAX_VALUES: usize = 1_500_000;

/// A page with the estimate against the truth over time, the energy by day and, where there are
/// submeters, the scores.
///
/// It takes an estimate whole or in consecutive pieces. Long ones are averaged down as they come.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    zone: TimeZone,
    appliances: Vec<String>,
    /// The length of a bucket, in microseconds.
    step: i64,
    /// Each bucket's number, and each series' sum and count in it. The series are the consumption,
    /// and then each appliance's estimate and truth.
    buckets: Vec<(i64, Vec<(f32, u32)>)>,
    days: Vec<DailyEnergy>,
    scorer: Scorer,
}

impl Page {
    /// An empty page, whose times and days are those of `zone`.
    pub fn new(title: impl Into<String>, zone: TimeZone) -> Self {
        Self {
            title: title.into(),
            zone,
            appliances: vec![],
            step: 0,
            buckets: vec![],
            days: vec![],
            scorer: Scorer::default(),
        }
    }

    /// Adds an estimate, or its next piece. The truth is its recording's submeters.
    ///
    /// # Errors
    /// [`Error::Data`] unless a piece follows the one before, and has the same appliances.
    pub fn add(&mut self, estimate: &Estimate) -> Result<()> {
        let (recording, watts) = (estimate.recording(), estimate.watts());
        let names: Vec<String> = estimate.appliances().iter().map(|appliance| appliance.name.clone()).collect();
        match self.buckets.last() {
            None => (self.step, self.appliances) = (recording.period().as_micros() as i64, names),
            Some((last, _))
                if names == self.appliances && recording.time()[0].micros().div_euclid(self.step) >= *last => {}
            Some(_) => {
                return Err(Error::data("estimate", "must follow the piece before it, and have the same appliances"));
            }
        }
        let truths: Vec<_> = self.appliances.iter().map(|name| recording.submeter(name)).collect();
        for (row, (time, consumption)) in recording.time().iter().zip(recording.consumption()).enumerate() {
            let pairs = truths
                .iter()
                .enumerate()
                .flat_map(|(appliance, truth)| [watts[[appliance, row]], truth.map_or(f32::NAN, |truth| truth[row])]);
            let parts =
                [consumption].into_iter().chain(pairs).map(|watts| if watts.is_nan() { (0.0, 0) } else { (watts, 1) });
            pour(&mut self.buckets, time.micros().div_euclid(self.step), parts);
            if self.buckets.len() * (2 + 2 * truths.len()) > MAX_VALUES {
                self.step *= 2;
                std::mem::take(&mut self.buckets)
                    .into_iter()
                    .for_each(|(number, parts)| pour(&mut self.buckets, number.div_euclid(2), parts));
            }
        }
        self.scorer.add(estimate);
        for day in daily_energy(estimate, &self.zone)? {
            match self.days.last_mut().filter(|last| last.date == day.date) {
                Some(last) => {
                    last.appliances.iter_mut().zip(day.appliances).for_each(|(sum, part)| *sum += part);
                    last.other += day.other;
                }
                None => self.days.push(day),
            }
        }
        Ok(())
    }

    /// The whole page.
    pub fn to_html(&self) -> String {
        // An empty point after each run of buckets breaks the line at a gap.
        let (mut time, mut series) = (vec![], vec![vec![]; 1 + 2 * self.appliances.len()]);
        for run in self.buckets.chunk_by(|a, b| b.0 - a.0 <= 4) {
            time.extend(
                run.iter()
                    .map(|bucket| bucket.0)
                    .chain([run[run.len() - 1].0 + 1])
                    .map(|number| Time::from_micros(number * self.step)),
            );
            for (index, series) in series.iter_mut().enumerate() {
                let mean = |(sum, count): (f32, u32)| (count > 0).then(|| (sum / count as f32).round() as i64);
                series.extend(run.iter().map(|bucket| mean(bucket.1[index])).chain([None]));
            }
        }
        series.iter_mut().filter(|series| series.iter().all(Option::is_none)).for_each(Vec::clear);
        let days: Vec<_> = self
            .days
            .iter()
            .map(
                |day| json!({ "date": day.date.to_string(), "energy": ([&day.appliances[..], &[day.other]].concat()) }),
            )
            .collect();
        let data = json!({
            "title": self.title, "zone": self.zone.iana_name().unwrap_or("UTC"), "appliances": self.appliances, "step": self.step as f64 / 1e6,
            "time": time, "series": series, "days": days, "scores": self.scorer.report().map(|report| report.appliances),
        });
        format!(
            include_str!("../page/page.html"),
            style = concat!(include_str!("../page/uPlot.min.css"), include_str!("../page/page.css")),
            // Without `<`, no name can end the element that holds the data.
            data = data.to_string().replace('<', "\\u003c"),
            charts =
                concat!("/*", include_str!("../page/uPlot.LICENSE"), "*/", include_str!("../page/uPlot.iife.min.js")),
            script = include_str!("../page/page.js"),
        )
    }

    /// Writes the page, atomically.
    ///
    /// # Errors
    /// [`Error::Io`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |out| out.write_all(self.to_html().as_bytes()))
    }
}

fn pour(buckets: &mut Vec<(i64, Vec<(f32, u32)>)>, number: i64, parts: impl IntoIterator<Item = (f32, u32)>) {
    match buckets.last_mut().filter(|last| last.0 == number) {
        Some((_, totals)) => {
            totals.iter_mut().zip(parts).for_each(|(total, part)| *total = (total.0 + part.0, total.1 + part.1))
        }
        None => buckets.push((number, parts.into_iter().collect())),
    }
}
