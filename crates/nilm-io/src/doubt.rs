//! Numbers that cannot be in the unit in which they were read.

use crate::message::shown;
use crate::plan::{Source, UnitFrom};
use crate::unit::Unit;

/// A home's mains are usually above this many watts, and below this many kilowatts.
pub(crate) const LOWEST_WATTS: f32 = 10.0;
/// Hardly an appliance, and few homes, draw more than this many kilowatts.
pub(crate) const HIGHEST_KILOWATTS: f32 = 25.0;
/// Power does not rise so many times without a fall.
pub(crate) const RISES_OF_COUNTER: usize = 30;
/// No home's mains are usually above this many watts.
const HIGHEST_USUAL_WATTS: f32 = 100_000.0;
const SAMPLED_VALUES: usize = 10_000;

/// Some of a channel's values, in their order, without those that are zero or missing.
struct Sampled(Vec<f32>);

impl Sampled {
    fn of(watts: &[f32]) -> Self {
        let stride = watts.len() / SAMPLED_VALUES + 1;
        Self(watts.iter().step_by(stride).copied().filter(|watts| watts.is_normal()).collect())
    }

    /// The magnitude below which `share` of the values lie.
    fn quantile(&self, share: f32) -> Option<f32> {
        let mut sizes: Vec<f32> = self.0.iter().map(|watts| watts.abs()).collect();
        let rank = (sizes.len().checked_sub(1)? as f32 * share) as usize;
        Some(*sizes.select_nth_unstable_by(rank, f32::total_cmp).1)
    }

    fn only_rises(&self) -> bool {
        let rises = self.0.windows(2).filter(|pair| pair[1].abs() > pair[0].abs()).count();
        let falls = self.0.windows(2).filter(|pair| pair[1].abs() < pair[0].abs()).count();
        rises >= RISES_OF_COUNTER && falls <= rises / RISES_OF_COUNTER
    }
}

/// Why mains that came without a unit cannot be watts, if that is so, and their likely unit.
pub(crate) fn of_unitless_mains(watts: &[f32]) -> Option<(String, Unit)> {
    let sampled = Sampled::of(watts);
    let median = sampled.quantile(0.5)?;
    if sampled.only_rises() {
        Some(("only ever rises, like an energy counter".into(), Unit::KilowattHourCounter))
    } else if median < LOWEST_WATTS {
        Some((format!("has no unit, and a median of {median} is too low for watts"), Unit::Kilowatts))
    } else if median > HIGHEST_USUAL_WATTS {
        Some((format!("has no unit, and a median of {median} is too high for watts"), Unit::WattHourCounter))
    } else {
        None
    }
}

/// Checks one part of the mains, before it is summed.
pub(crate) fn check_mains(source: &Source, watts: &[f32]) -> Result<(), String> {
    let name = shown(&source.name.text);
    // A counter that is logged on change and never moved has one reading, and so no step yet.
    if watts.len() > 1 && watts.iter().all(|watts| watts.is_nan()) {
        return Err(format!("{name} has no values"));
    }
    if source.column.subtract {
        // The values have had their sign turned.
        let is_negative = watts.iter().any(|&watts| watts > LOWEST_WATTS) && !watts.iter().any(|&watts| watts < 0.0);
        if is_negative {
            return Err(format!("the export in {name} is already negative; give it with `--mains`, not `--export`"));
        }
    }
    match source.unit_from {
        UnitFrom::Nobody => of_unitless_mains(watts).map_or(Ok(()), |(doubt, unit)| {
            Err(format!("{name} {doubt}; add its unit, such as `--unit {unit}`, or `--unit W` if it is watts"))
        }),
        UnitFrom::Reader if source.unit != Unit::Watts => match Sampled::of(watts).quantile(0.5) {
            Some(median) if median > HIGHEST_USUAL_WATTS => Err(format!(
                "in {}, {name} would usually be {:.0} kW; change `--unit`, or confirm it with `{}`",
                source.unit,
                median / 1e3,
                source.flag(&format!("@{}", source.unit))
            )),
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}

/// Checks another channel's part against the mains on the same rows.
pub(crate) fn check_beside_mains(source: &Source, watts: &[f32], mains: &[f32]) -> Result<(), String> {
    if source.unit_from == UnitFrom::Column || source.channel == "mains_q" {
        return Ok(());
    }
    let sampled = Sampled::of(watts);
    let Some(high) = sampled.quantile(0.9) else { return Ok(()) };
    let name = shown(&source.name.text);
    let flag = |unit: Unit| source.flag(&format!("@{unit}"));
    let peak = |watts: &[f32]| watts.iter().fold(0.0, |peak: f32, watts| peak.max(watts.abs()));

    if source.unit != Unit::Watts {
        let mains_peak = peak(mains);
        // Generation can be far above mains that it cancels, but not above what a roof gives.
        let most = if source.channel == "generation" { 2e3 * HIGHEST_KILOWATTS } else { 0.0 }.max(3.0 * mains_peak);
        if high <= most {
            return Ok(());
        }
        return Err(format!(
            "in {}, {name} would be {high:.0} W, and the mains never pass {mains_peak:.0} W; give its own unit, as in `{}`",
            source.unit,
            flag(Unit::Watts)
        ));
    }
    if sampled.only_rises() {
        let flag = flag(Unit::KilowattHourCounter);
        return Err(format!("{name} only ever rises, like an energy counter; give its own unit, as in `{flag}`"));
    }
    // A router of 7 W cannot be 7 kW in a home that draws 300 W. A car charger can.
    let on = || watts.iter().zip(mains).filter(|(watts, mains)| watts.is_normal() && !mains.is_nan());
    let fitting = on().filter(|&(watts, mains)| 1e3 * watts <= 1.2 * mains.abs()).count();
    let may_be_kilowatts = source.channel == "generation" || fitting > 0 && 5 * fitting >= 4 * on().count();
    if peak(watts) < HIGHEST_KILOWATTS && may_be_kilowatts {
        let (kilowatts, watts) = (flag(Unit::Kilowatts), flag(Unit::Watts));
        return Err(format!(
            "{name} stays below {HIGHEST_KILOWATTS}, and may be in kW; use `{kilowatts}` or `{watts}`"
        ));
    }
    Ok(())
}
