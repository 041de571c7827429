//! `nilm inspect`.

use crate::args::{BUILT_IN, Inspect};
use anyhow::{Result, ensure};
use nilm::prelude::*;
use nilm::{ModelSummary, Summary};
use std::io::{Write, stdout};
use std::time::Duration;

const USUAL_PERIOD: Duration = Duration::from_secs(60);

pub fn run(Inspect { path, json, period, live, reading }: Inspect) -> Result<()> {
    let model = if path == *BUILT_IN {
        let built_in = if live { HybridModel::built_in_live } else { HybridModel::built_in };
        Some(ModelSummary::of(&built_in(period.unwrap_or(USUAL_PERIOD))?))
    } else {
        ensure!(period.is_none() && !live, "--period and --live are for `{BUILT_IN}`");
        ModelSummary::of_file(&path)?
    };
    if let Some(model) = model {
        let text = if json { serde_json::to_string_pretty(&model)? } else { model.to_string() };
        return Ok(writeln!(stdout(), "{text}")?);
    }

    let (house, reading) = reading.reader().read(&path)?;
    let summary = Summary::of(&house)?;
    if json {
        let mut all = serde_json::to_value(&summary)?;
        all["reading"] = serde_json::to_value(&reading)?;
        return Ok(writeln!(stdout(), "{all:#}")?);
    }
    Ok(write!(stdout(), "layout    {}\n{summary}\n\n{reading}", reading.layout)?)
}
