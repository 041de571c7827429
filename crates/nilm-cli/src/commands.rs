//! The commands that take a whole recording.

use crate::args::{Convert, Disaggregate, Evaluate, Input, Simulate};
use crate::files::{check_output, read};
use crate::model::Choice;
use crate::notes::note;
use crate::progress;
use anyhow::{Result, ensure};
use nilm::eval::{Page, Report};
use nilm::io::{write_estimates, write_recording};
use nilm::prelude::*;
use nilm::window::{TimeZone, check_mains};
use std::io::{Write, stdout};
use std::path::absolute;

/// `disaggregate` holds the estimates of this many rows at a time.
const ROWS_PER_PIECE: usize = 1 << 20;

pub fn disaggregate(Disaggregate { model, out, report, input }: Disaggregate) -> Result<()> {
    for output in [&out].into_iter().chain(&report) {
        check_output(output, [&model.path, &input.recording])?;
    }
    ensure!(
        report.as_ref().map(absolute).transpose()? != Some(absolute(&out)?),
        "--out and --report are the same file"
    );
    let model = Choice::of(&model)?;
    // Only the page shows the submeters.
    let reader = if report.is_some() { input.reading.reader() } else { input.reading.reader().mains_only() };
    let house = read(&input.recording, reader)?;
    check_mains(&house.without_submeters())?;
    let model = model.batch(house.period())?;
    model.caveat().into_iter().for_each(note);
    let mut page = report.as_ref().map(|_| blank_page(&input)).transpose()?;

    let bar = progress::bar(house.len());
    let mut unfamiliar = 0;
    let pieces = (0..house.len()).step_by(ROWS_PER_PIECE).map(|first| {
        bar.set_position(first as u64);
        let piece = model.disaggregate_rows(&house, first..house.len().min(first + ROWS_PER_PIECE))?;
        unfamiliar += count_unfamiliar(&piece);
        if let Some(page) = &mut page {
            page.add(&piece)?;
        }
        Ok(piece)
    });
    let written = write_estimates(&out, pieces);
    bar.finish_and_clear();
    written?;
    warn(&house, unfamiliar);
    if let Some((page, path)) = page.zip(report) {
        page.save(path)?;
    }
    Ok(())
}

pub fn evaluate(Evaluate { model, report, json, input }: Evaluate) -> Result<()> {
    if let Some(output) = &report {
        check_output(output, [&model.path, &input.recording])?;
    }
    let model = Choice::of(&model)?;
    let house = read(&input.recording, input.reading.reader())?;
    for fault in nilm::window::clean(&house)?.1.iter().filter(|fault| fault.kind.is_whole_channel()) {
        ensure!(!fault.voids_mains(), "the recording: {fault}");
        note(format_args!("not to be trusted as a truth: {fault}"));
    }
    let model = model.batch(house.period())?;
    model.caveat().into_iter().for_each(note);
    let estimate = model.disaggregate(&house)?;
    let scores = Report::of(&estimate)?;
    warn(&house, count_unfamiliar(&estimate));
    if let Some(path) = report {
        let mut page = blank_page(&input)?;
        page.add(&estimate)?;
        page.save(path)?;
    }
    Ok(writeln!(stdout(), "{}", if json { serde_json::to_string_pretty(&scores)? } else { scores.to_string() })?)
}

fn blank_page(input: &Input) -> Result<Page> {
    let zone = input.reading.time_zone.as_deref().map_or(Ok(TimeZone::UTC), TimeZone::get)?;
    Ok(Page::new(input.recording.file_name().unwrap_or_default().to_string_lossy(), zone))
}

pub fn convert(Convert { out, input }: Convert) -> Result<()> {
    check_output(&out, [&input.recording])?;
    Ok(write_recording(out, &read(&input.recording, input.reading.reader())?)?)
}

pub fn simulate(Simulate { out, seed, days, period, reactive }: Simulate) -> Result<()> {
    let home = nilm::sim::Home::new(seed).days(days).period(period).reactive(reactive);
    Ok(write_recording(out, &home.simulate()?)?)
}

fn count_unfamiliar(estimate: &Estimate) -> usize {
    estimate.unfamiliar().iter().filter(|&&flag| flag).count()
}

fn warn(house: &Recording, unfamiliar: usize) {
    let percent = |rows: usize| rows * 100 / house.len();
    if house.has_unmetered_generation() {
        let uncapped = percent(house.unmetered_generation().map(|rows| rows.len()).sum()).max(1);
        note(format_args!(
            "the mains show export and there is no generation channel, so {uncapped}% of the estimates are not capped"
        ));
    }
    if percent(unfamiliar) > 0 {
        note(format_args!("{}% of the rows are unlike anything that the model was trained on", percent(unfamiliar)));
    }
}
