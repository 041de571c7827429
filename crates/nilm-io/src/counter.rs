//! From an energy counter's readings to power, through its blips, resets and swaps.

use crate::report::ReadReport;
use crate::unit::Unit;
use nilm_core::Time;

/// No home draws more than the first for an hour, or more than the second for longer.
const PEAK_WATTS: f64 = 50_000.0;
const SUSTAINED_WATTS: f64 = 15_000.0;
/// A larger building's counter may rise this many times as fast as it usually does.
const TIMES_USUAL: f64 = 20.0;
/// A blip has at most this many different readings.
const MAX_BLIP_LEVELS: usize = 1000;
/// So many falls in a row show a counter that runs backwards while the home exports.
const FALLS_OF_NET_COUNTER: usize = 4;

/// Consecutive known readings that are equal.
#[derive(Clone, Copy)]
struct Level<'a> {
    value: f64,
    rows: &'a [usize],
}

impl Level<'_> {
    fn first(self) -> usize {
        self.rows[0]
    }

    fn last(self) -> usize {
        self.rows[self.rows.len() - 1]
    }
}

struct Counter<'a> {
    time: &'a [Time],
    unit: Unit,
    /// The median power of the steps in which it rises.
    usual_watts: f64,
    runs_backwards: bool,
}

/// The mean power from each row to the next, or `None` if the readings are not those of a counter.
pub(crate) fn to_watts(time: &[Time], readings: &[f64], unit: Unit, report: &mut ReadReport) -> Option<Vec<f32>> {
    let known: Vec<usize> = (0..time.len()).filter(|&row| !readings[row].is_nan()).collect();
    let levels = known.chunk_by(|&a, &b| readings[a] == readings[b]);
    let levels: Vec<Level> = levels.map(|rows| Level { value: readings[rows[0]], rows }).collect();
    let counter = Counter::new(time, unit, &levels);
    if counter.goes_up_and_down(&levels) {
        return None;
    }
    let levels = counter.without_blips(&levels);
    let levels = counter.without_loose_ends(&levels);
    report.counter_glitches += known.len() - levels.iter().map(|level| level.rows.len()).sum::<usize>();
    Some(counter.watts(levels, report))
}

impl<'a> Counter<'a> {
    fn new(time: &'a [Time], unit: Unit, levels: &[Level]) -> Self {
        let mut counter = Self { time, unit, usual_watts: 0.0, runs_backwards: false };
        let mut rises: Vec<f64> = levels.windows(2).map(|pair| counter.step_watts(pair[0], pair[1])).collect();
        rises.retain(|&watts| watts > 0.0);
        // A lone rise says nothing about what is usual.
        if rises.len() > 1 {
            let middle = (rises.len() - 1) / 2;
            counter.usual_watts = *rises.select_nth_unstable_by(middle, f64::total_cmp).1;
        }
        let falls = |pair: &[Level]| pair[1].value < pair[0].value && counter.is_plausible(pair[0], pair[1]);
        counter.runs_backwards = levels.windows(FALLS_OF_NET_COUNTER + 1).any(|run| run.windows(2).all(falls));
        counter
    }

    fn mean_watts(&self, used: f64, from: usize, to: usize) -> f64 {
        used * self.unit.watts((self.time[to] - self.time[from]).as_secs_f64())
    }

    fn step_watts(&self, from: Level, to: Level) -> f64 {
        self.mean_watts(to.value - from.value, from.last(), to.first())
    }

    /// Whether a home could use, or export, so much between two rows.
    fn could_use(&self, used: f64, from: usize, to: usize) -> bool {
        let hours = (self.time[to] - self.time[from]).as_secs_f64() / 3600.0;
        let most = SUSTAINED_WATTS + (PEAK_WATTS - SUSTAINED_WATTS) / hours.max(1.0);
        self.mean_watts(used.abs(), from, to) <= most.max(TIMES_USUAL * self.usual_watts)
    }

    fn is_plausible(&self, from: Level, to: Level) -> bool {
        self.could_use(to.value - from.value, from.last(), to.first())
    }

    /// Whether a step is just use.
    fn is_use(&self, from: Level, to: Level) -> bool {
        (to.value >= from.value || self.runs_backwards) && self.is_plausible(from, to)
    }

    /// Whether a reading was stuck, and then caught up with what was used meanwhile.
    fn catches_up(&self, from: Level, to: Level) -> bool {
        from.value > 0.0 && to.value > from.value && self.could_use(to.value - from.value, from.first(), to.first())
    }

    /// Whether the readings vary as power does, or as each interval's energy.
    fn goes_up_and_down(&self, levels: &[Level]) -> bool {
        let is_large = |from: Level, to: Level| (to.value - from.value).abs() > 0.01 * from.value.abs();
        let is_peak = |run: &&[Level]| {
            run[1].value > run[0].value.max(run[2].value)
                && run[2].value > 0.0
                && is_large(run[1], run[2])
                && self.is_plausible(run[1], run[2])
        };
        let peaks = levels.windows(3).filter(is_peak).count();
        let large_steps = levels.windows(2).filter(|pair| is_large(pair[0], pair[1])).count();
        peaks > 1 && 5 * peaks > levels.len() || self.runs_backwards && 2 * large_steps > levels.len()
    }

    /// A blip is a fall with a like rise before it or after it. Where both exist, the shorter
    /// stretch is the wrong one.
    fn without_blips<'l>(&self, levels: &[Level<'l>]) -> Vec<Level<'l>> {
        let mut kept: Vec<Level> = vec![];
        let mut next = 0;
        while let Some(&level) = levels.get(next) {
            let fall = kept.last().filter(|&&top| level.value < top.value && !self.is_use(top, level));
            let Some(&top) = fall else {
                kept.push(level);
                next += 1;
                continue;
            };
            let rows = |stretch: &[Level]| stretch.iter().map(|level| level.rows.len()).sum::<usize>();
            match (self.too_high(&kept, level), self.too_low(top, &levels[next..])) {
                (Some(high), Some(low)) if rows(&levels[next..next + low]) <= rows(&kept[kept.len() - high..]) => {
                    next += low
                }
                (Some(high), _) => kept.truncate(kept.len() - high),
                (None, Some(low)) => next += low,
                (None, None) => {
                    kept.push(level);
                    next += 1;
                }
            }
        }
        kept
    }

    /// How many of the last of `kept` are a blip upwards, from which the counter is back at `level`.
    fn too_high(&self, kept: &[Level], level: Level) -> Option<usize> {
        let count = kept
            .iter()
            .rev()
            .take(MAX_BLIP_LEVELS)
            .position(|&before| before.value <= level.value || self.is_use(before, level))?;
        let stretch = &kept[kept.len() - 1 - count..];
        let is_one_row = count == 1 && stretch[1].rows.len() == 1 && stretch[0].value > 0.0;
        self.undoes_fall(stretch, stretch[count], level, is_one_row).then_some(count)
    }

    /// How many of the first of `rest` are a blip downwards from `top`.
    fn too_low(&self, top: Level, rest: &[Level]) -> Option<usize> {
        let count =
            rest.iter().take(MAX_BLIP_LEVELS).position(|&after| after.value >= top.value || self.is_use(top, after))?;
        self.undoes_fall(&rest[..=count], top, rest[0], count == 1).then_some(count)
    }

    /// Whether `stretch` has one rise about as large as the fall from `top` to `bottom`.
    ///
    /// A counter that restarts each day also falls by what an appliance added at once. So a fall to
    /// below half needs a rise that no home could cause, or a stretch that looks like a glitch.
    fn undoes_fall(&self, stretch: &[Level], top: Level, bottom: Level, looks_like_glitch: bool) -> bool {
        let may_be_reset = bottom.value < top.value / 2.0 && !looks_like_glitch;
        stretch.windows(2).any(|pair| {
            let rise = pair[1].value - pair[0].value;
            if self.is_plausible(pair[0], pair[1]) {
                rise >= 0.9 * (top.value - bottom.value) && !may_be_reset
            } else {
                rise > 0.0
            }
        })
    }

    /// Drops a first or last reading that does not belong with the others: a blip that the file cuts.
    fn without_loose_ends<'s, 'l>(&self, mut levels: &'s [Level<'l>]) -> &'s [Level<'l>] {
        let belong = |from, to| self.is_use(from, to) || self.catches_up(from, to);
        // After a true reset the counter climbs from zero. After a blip it is too high for that.
        if let [first, second, ..] = *levels
            && !belong(first, second)
            && (second.value > first.value || self.use_at_reset(first, second).is_none())
        {
            levels = &levels[1..];
        }
        if let [.., before, last] = *levels
            && !belong(before, last)
            && (last.value == 0.0 || self.use_at_reset(before, last).is_none())
        {
            levels = &levels[..levels.len() - 1];
        }
        levels
    }

    /// What was used in a step in which the counter started again from zero, if it did.
    fn use_at_reset(&self, from: Level, to: Level) -> Option<f64> {
        let is_ordinary = |used: f64| {
            let watts = self.mean_watts(used, from.last(), to.first());
            used >= 0.0 && watts <= TIMES_USUAL * self.usual_watts.max(100.0)
        };
        // A counter that runs out of digits goes through their next power of ten.
        let full = 10_f64.powf(from.value.log10().ceil());
        let rolled_over = full - from.value + to.value;
        if full >= 1000.0 && from.value > 0.99 * full && is_ordinary(rolled_over) {
            return Some(rolled_over);
        }
        (to.value < from.value / 2.0 && is_ordinary(to.value)).then_some(to.value)
    }

    fn watts(&self, levels: &[Level], report: &mut ReadReport) -> Vec<f32> {
        let mut watts = vec![f32::NAN; self.time.len()];
        for (index, &level) in levels.iter().enumerate() {
            watts[level.first()..level.last()].fill(0.0);
            let Some(&next) = levels.get(index + 1) else { break };
            let (used, from) = if self.is_use(level, next) {
                (next.value - level.value, level.last())
            } else if self.catches_up(level, next) {
                report.counter_glitches += level.rows.len() - 1;
                (next.value - level.value, level.first())
            } else if let Some(used) = self.use_at_reset(level, next) {
                report.counter_resets += 1;
                (used, level.last())
            } else {
                report.counter_jumps += 1;
                continue;
            };
            watts[from..next.first()].fill(self.mean_watts(used, from, next.first()) as f32);
        }
        watts
    }
}
