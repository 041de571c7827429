use crate::args::{Convert, Disaggregate, Evaluate, Input, Inspect, Model, Train};
use crate::progress;
use crate::reading::given;
use anyhow::{Context, Result, ensure};
use nilm::eval::{Page, Report};
use nilm::hybrid::Preset;
use nilm::io::{write_estimates, write_recording};
use nilm::prelude::*;
use nilm::window::TimeZone;
use std::io::{Write, stdout};
use std::path::{Path, absolute};

/// `disaggregate` holds the estimates of this many rows at a time.
const ROWS_PER_PIECE: usize = 1 << 20;

pub fn train(args: Train) -> Result<()> {
    check_output(&args.out, args.recordings.iter().chain(&args.config).chain(&args.fine_tune))?;
    let mut settings = match &args.config {
        Some(path) => (|| anyhow::Ok(toml::from_str(&std::fs::read_to_string(path)?)?))()
            .with_context(|| path.display().to_string())?,
        None => Hybrid::default(),
    };
    settings = given(
        settings,
        args.preset.map(|name| if name == "paper" { Preset::Paper } else { Preset::Default }),
        Hybrid::preset,
    );
    settings = given(settings, args.seed, Hybrid::seed);
    settings = given(settings, args.look_ahead, Hybrid::look_ahead);
    settings = given(settings, args.device, Hybrid::device);

    let houses = args.recordings.iter().map(|path| read(path, args.reading.reader())).collect::<Result<Vec<_>>>()?;
    let bar = progress::bar(0);
    let settings = settings.observer(progress::observer(bar.clone()));
    let model = match args.fine_tune {
        Some(path) => settings.fine_tune(&HybridModel::load(path)?, &houses),
        None => settings.fit(&houses),
    };
    bar.finish_and_clear();
    let model = model?;
    eprint!("{}", model.report());
    model.save(&args.out)?;
    let names: Vec<&str> = model.appliances().iter().map(|appliance| appliance.name.as_str()).collect();
    Ok(writeln!(stdout(), "wrote {}: {}", args.out.display(), names.join(", "))?)
}

pub fn disaggregate(Disaggregate { model, out, report, input }: Disaggregate) -> Result<()> {
    [&out].into_iter().chain(&report).try_for_each(|output| check_output(output, [&model.path, &input.recording]))?;
    ensure!(
        report.as_ref().map(absolute).transpose()? != Some(absolute(&out)?),
        "--out and --report are the same file"
    );
    // Only the page shows the submeters.
    let reader = if report.is_some() { input.reading.reader() } else { input.reading.reader().mains_only() };
    let (model, house, mut page) = (load(&model)?, read(&input.recording, reader)?, blank_page(&input)?);
    let (bar, mut unfamiliar) = (progress::bar(house.len()), 0);
    let pieces = (0..house.len()).step_by(ROWS_PER_PIECE).map(|first| {
        bar.set_position(first as u64);
        let piece = model.disaggregate_rows(&house, first..house.len().min(first + ROWS_PER_PIECE))?;
        unfamiliar += count_unfamiliar(&piece);
        report.iter().try_for_each(|_| page.add(&piece)).map(|()| piece)
    });
    let written = write_estimates(&out, pieces);
    bar.finish_and_clear();
    written?;
    warn(&house, unfamiliar);
    Ok(report.iter().try_for_each(|path| page.save(path))?)
}

pub fn evaluate(Evaluate { model, report, json, input }: Evaluate) -> Result<()> {
    report.iter().try_for_each(|output| check_output(output, [&model.path, &input.recording]))?;
    let (model, house) = (load(&model)?, read(&input.recording, input.reading.reader())?);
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

pub fn inspect(Inspect { json, input }: Inspect) -> Result<()> {
    let (house, reading) = input.reading.reader().read(&input.recording)?;
    let summary = nilm::Summary::of(&house)?;
    if json {
        let mut all = serde_json::to_value(&summary)?;
        all["reading"] = serde_json::to_value(&reading)?;
        return Ok(writeln!(stdout(), "{all:#}")?);
    }
    Ok(write!(stdout(), "layout    {}\n{summary}\n\n{reading}", reading.layout)?)
}

pub fn convert(Convert { out, input }: Convert) -> Result<()> {
    check_output(&out, [&input.recording])?;
    Ok(write_recording(out, &read(&input.recording, input.reading.reader())?)?)
}

pub fn load(model: &Model) -> Result<HybridModel> {
    Ok(HybridModel::load(&model.path)?.on(model.device)?)
}

fn read(path: &Path, reader: Reader) -> Result<Recording> {
    let (recording, report) = reader.read(path)?;
    report.to_string().lines().for_each(|line| eprintln!("{}: {line}", path.display()));
    Ok(recording)
}

fn count_unfamiliar(estimate: &Estimate) -> usize {
    estimate.unfamiliar().iter().filter(|&&flag| flag).count()
}

fn warn(house: &Recording, unfamiliar: usize) {
    if house.has_unmetered_generation() {
        eprintln!("the mains show export and there is no generation channel, so estimates are not capped by the mains");
    }
    if unfamiliar * 100 >= house.len() {
        eprintln!("{}% of the rows are unlike anything that the model was trained on", unfamiliar * 100 / house.len());
    }
}

/// Refuses, before any work is done, an output that has no folder or would replace an input.
pub fn check_output(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(folder.is_dir() && !output.is_dir(), "{}: not a place for a file", output.display());
    let is_same = |a: &Path, b: &Path| same_file::is_same_file(a, b).unwrap_or(false);
    for input in inputs {
        let is_channel =
            is_same(folder, input.as_ref()) && output.extension().is_some_and(|extension| extension == "dat");
        ensure!(!is_same(output, input.as_ref()) && !is_channel, "{}: would overwrite an input", output.display());
    }
    Ok(())
}
