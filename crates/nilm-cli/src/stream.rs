//! `nilm stream`.

use crate::args;
use crate::files::{check_output, load};
use crate::lines::{Input, Lines};
use crate::notes::note;
use anyhow::{Context, Result, ensure};
use nilm::io::{LineParser, MAX_LINE_BYTES};
use nilm::prelude::*;
use nilm::stream::Update;
use serde_json::{Map, Value, json};
use std::io::{BufWriter, Write, stdout};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The state file is rewritten at most this often, to spare the disk.
const SAVE_EVERY: Duration = Duration::from_secs(5);
/// After a silence this much longer than the stream's delay, the waiting samples are estimated as they are.
const GIVE_UP_AFTER: Duration = Duration::from_secs(2 * 3600);
/// Of a run of bad lines, so many are reported each, and then only now and then.
const REPORTED_LINES: u64 = 10;

/// A stream with what the program keeps around it.
struct Monitor {
    model: HybridModel,
    stream: Stream,
    state_file: Option<PathBuf>,
    last_saved: Option<Instant>,
    has_unsaved: bool,
    last_sample: Instant,
    has_samples: bool,
    bad_lines_in_a_row: u64,
}

pub fn run(args: args::Stream) -> Result<()> {
    let model = load(&args.model)?;
    if let Some(path) = &args.state {
        check_output(path, [&args.model.path])?;
    }
    let stream = match (args.state.as_deref().filter(|path| path.exists()), args.period) {
        (Some(path), period) => restore(&model, path, period).with_context(|| path.display().to_string())?,
        (None, Some(period)) => Stream::with_period(&model, period)?,
        (None, None) => Stream::new(&model)?,
    };
    let parser = LineParser::new(args.reading.reader())?;
    let lines = Lines::of_stdin()?;
    note(format_args!("each estimate follows its sample by up to {:?}", stream.delay()));
    let mut monitor = Monitor {
        model,
        stream,
        state_file: args.state,
        last_saved: None,
        has_unsaved: false,
        last_sample: Instant::now(),
        has_samples: false,
        bad_lines_in_a_row: 0,
    };
    match monitor.follow(lines, parser) {
        // The input is not what the options say, so flushing its samples would give wrong numbers.
        Err(error) if matches!(error.downcast_ref(), Some(nilm::Error::Setting { .. })) => {
            monitor.save().and(Err(error))
        }
        followed => followed.and(monitor.finish()),
    }
}

fn restore(model: &HybridModel, path: &Path, period: Option<Duration>) -> Result<Stream> {
    let state = serde_json::from_slice(&std::fs::read(path)?).context("not a usable stream state")?;
    let stream = Stream::restore(model, state)?;
    let saved = stream.state().period();
    ensure!(
        period.is_none_or(|period| period == saved),
        "it was saved for a sample every {saved:?}; leave out --period, or start a new state file"
    );
    Ok(stream)
}

impl Monitor {
    fn follow(&mut self, lines: Lines, mut parser: LineParser) -> Result<()> {
        for input in lines {
            match input? {
                Input::Line(line) => match parser.parse(&line) {
                    Ok(samples) => self.push(samples)?,
                    Err(error) => self.skip_or_stop(error)?,
                },
                Input::TooLong => self.skip(format_args!("a line is longer than {MAX_LINE_BYTES} bytes")),
                Input::Pause if self.last_sample.elapsed() > self.stream.delay() + GIVE_UP_AFTER => self.flush()?,
                Input::Pause => {}
            }
            if self.last_saved.is_none_or(|saved| saved.elapsed() >= SAVE_EVERY)
                && let Err(error) = self.save()
            {
                note(format_args!("the state was not saved, and will be tried again: {error}"));
            }
        }
        self.push(parser.finish()?)
    }

    fn push(&mut self, samples: Vec<Sample>) -> Result<()> {
        for sample in samples {
            match self.stream.push(sample) {
                Ok(updates) => {
                    self.last_sample = Instant::now();
                    self.has_unsaved = true;
                    self.has_samples = true;
                    self.bad_lines_in_a_row = 0;
                    self.print(&updates)?;
                }
                Err(error) => self.skip_or_stop(error)?,
            }
        }
        Ok(())
    }

    fn skip_or_stop(&mut self, error: nilm::Error) -> Result<()> {
        if matches!(error, nilm::Error::Setting { .. }) {
            return Err(error.into());
        }
        self.skip(error);
        Ok(())
    }

    fn skip(&mut self, cause: impl std::fmt::Display) {
        self.bad_lines_in_a_row += 1;
        match self.bad_lines_in_a_row {
            ..=REPORTED_LINES => note(format_args!("skipped: {cause}")),
            count if count.is_power_of_two() => note(format_args!("skipped {count} lines in a row; the last: {cause}")),
            _ => {}
        }
    }

    fn flush(&mut self) -> Result<()> {
        let updates = self.stream.flush()?;
        self.has_unsaved |= !updates.is_empty();
        self.print(&updates)
    }

    fn save(&mut self) -> Result<()> {
        if let Some(path) = self.state_file.as_deref().filter(|_| self.has_unsaved) {
            self.last_saved = Some(Instant::now());
            nilm::write_atomically(path, |out| Ok(serde_json::to_writer(out, self.stream.state())?))?;
            self.has_unsaved = false;
        }
        Ok(())
    }

    /// With a state file, the last samples wait for the context that the next run brings.
    fn finish(&mut self) -> Result<()> {
        if self.state_file.is_some() {
            self.save()?
        } else {
            self.flush()?
        }
        if self.stream.dropped() > 0 {
            note(format_args!("late, repeated or empty samples that got no estimate: {}", self.stream.dropped()));
        }
        ensure!(self.has_samples || self.bad_lines_in_a_row == 0, "no line could be used");
        Ok(())
    }

    fn print(&mut self, updates: &[Update]) -> Result<()> {
        self.stream.take_notices().into_iter().for_each(note);
        let mut out = BufWriter::new(stdout().lock());
        for update in updates {
            writeln!(out, "{}", to_json(&self.model, update))?;
        }
        Ok(out.flush()?)
    }
}

fn to_json(model: &HybridModel, update: &Update) -> Value {
    let name = |appliance: usize| model.appliances()[appliance].name.clone();
    let rounded = |value: f32, per_unit: f64| Value::from((f64::from(value) * per_unit).floor() / per_unit);
    let by_name = |values: &[f32], per_unit| {
        values.iter().enumerate().map(|(at, &value)| (name(at), rounded(value, per_unit))).collect::<Map<_, _>>()
    };
    let events: Vec<_> =
        update.events.iter().map(|event| json!({ "appliance": name(event.appliance), "on": event.on })).collect();
    json!({
        "time": update.time,
        "watts": by_name(&update.watts, 10.0),
        "other": rounded(update.other, 10.0),
        "on_probability": by_name(&update.on_probability, 1000.0),
        "events": events,
    })
}
