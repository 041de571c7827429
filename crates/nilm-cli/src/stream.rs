use crate::args;
use crate::commands::{check_output, load};
use anyhow::{Context, Result, ensure};
use nilm::hybrid::Update;
use nilm::io::{LineParser, MAX_LINE_BYTES};
use nilm::prelude::*;
use serde_json::{Map, Value, json};
use std::io::{BufRead, Read, Write, stdin, stdout};
use std::path::Path;
use std::time::{Duration, Instant};

/// The state file is rewritten at most this often, to spare the disk.
const SAVE_EVERY: Duration = Duration::from_secs(5);
/// This many bad lines in a row mean that the input is not what the options say.
const MAX_BAD_LINES: usize = 10;
/// A wrong rate this early is a wrong `--period`. Later it is a meter's bad spell, and is survived.
const STARTING_LINES: u64 = 32;

pub fn run(args: args::Stream) -> Result<()> {
    let model = load(&args.model)?;
    args.state.iter().try_for_each(|path| check_output(path, [&args.model.path]))?;
    let mut stream = match (args.state.as_deref().filter(|path| path.exists()), args.period) {
        (Some(path), _) => restore(&model, path).with_context(|| path.display().to_string())?,
        (None, Some(period)) => Stream::with_period(&model, period)?,
        (None, None) => Stream::new(&model)?,
    };
    eprintln!("each estimate follows its sample by up to {:?}", stream.delay());

    let (mut parser, mut input) = (LineParser::new(args.reading.reader())?, stdin().lock());
    let (mut line, mut saved, mut bad_lines, mut good_lines) = (vec![], None::<Instant>, 0, 0_u64);
    while input.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line)? > 0 {
        ensure!(line.len() < MAX_LINE_BYTES, "a line is longer than {MAX_LINE_BYTES} bytes");
        match parser.parse(&line).and_then(|sample| sample.map(|sample| stream.push(sample)).transpose()) {
            Ok(None) => {}
            Ok(Some(updates)) => {
                (bad_lines, good_lines) = (0, good_lines + 1);
                print(&model, &updates)?;
            }
            Err(error @ nilm::Error::Setting { .. }) if good_lines < STARTING_LINES => return Err(error.into()),
            Err(error) => {
                bad_lines += 1;
                ensure!(bad_lines < MAX_BAD_LINES, "{MAX_BAD_LINES} bad lines in a row; the last: {error}");
                eprintln!("skipped: {error}");
            }
        }
        if let Some(path) = args.state.as_deref().filter(|_| saved.is_none_or(|saved| saved.elapsed() >= SAVE_EVERY)) {
            save(&stream, path)?;
            saved = Some(Instant::now());
        }
        line.clear();
    }
    ensure!(good_lines > 0 || bad_lines == 0, "no line could be used");
    if stream.dropped() > 0 {
        eprintln!("late, repeated or empty samples that got no estimate: {}", stream.dropped());
    }
    // With a state file, the last samples wait for the context that the next run brings.
    match &args.state {
        Some(path) => save(&stream, path),
        None => print(&model, &stream.flush()?),
    }
}

fn restore(model: &HybridModel, path: &Path) -> Result<Stream> {
    Ok(Stream::restore(model, serde_json::from_slice(&std::fs::read(path)?)?)?)
}

fn save(stream: &Stream, path: &Path) -> Result<()> {
    Ok(nilm::write_atomically(path, |out| Ok(serde_json::to_writer(out, stream.state())?))?)
}

fn print(model: &HybridModel, updates: &[Update]) -> Result<()> {
    let name = |appliance: usize| model.appliances()[appliance].name.clone();
    let rounded = |value: f32, per_unit: f64| Value::from((f64::from(value) * per_unit).floor() / per_unit);
    let by_name = |values: &[f32], per_unit| {
        values.iter().enumerate().map(|(at, &value)| (name(at), rounded(value, per_unit))).collect::<Map<_, _>>()
    };
    let mut out = stdout().lock();
    for update in updates {
        let events: Vec<_> =
            update.events.iter().map(|event| json!({ "appliance": name(event.appliance), "on": event.on })).collect();
        let (watts, on_probability) = (by_name(&update.watts, 10.0), by_name(&update.on_probability, 1000.0));
        let line = json!({ "time": update.time, "watts": watts, "other": rounded(update.other, 10.0), "on_probability": on_probability, "events": events });
        writeln!(out, "{line}")?;
    }
    Ok(out.flush()?)
}
