use crate::calendar::{DAY, HOUR, index_of, warmth};
use crate::dice::Dice;
use crate::trace::Trace;
use crate::window::Window;

/// A household's day begins at this time, when the fewest machines run.
const DAWN: f64 = 4.0 * HOUR;
/// The share of uses that follow no habit.
const UNPLANNED: f64 = 0.15;

/// When in the day a machine is started.
#[derive(Clone, Copy, Debug)]
pub(crate) enum When {
    /// Near one of these hours, each with its standard deviation.
    Around(&'static [(f64, f64)]),
    /// At this hour exactly.
    Timer(f64),
    /// At any time of the day or night.
    Anytime,
}

impl When {
    pub(crate) const MEALS: Self = Self::Around(&[(7.8, 1.0), (12.5, 1.0), (18.0, 1.2), (18.5, 1.5)]);
    pub(crate) const DINNER: Self = Self::Around(&[(12.0, 1.2), (17.5, 1.2), (18.0, 1.0), (18.5, 1.2)]);
    pub(crate) const DRINKS: Self = Self::Around(&[(7.2, 0.8), (8.0, 1.2), (12.0, 2.0), (16.5, 1.5), (20.0, 1.5)]);
    pub(crate) const BATHROOM: Self = Self::Around(&[(7.0, 0.7), (7.5, 1.0), (9.0, 1.5), (20.5, 1.8)]);
    pub(crate) const DAYTIME: Self = Self::Around(&[(9.0, 1.5), (11.0, 2.0), (15.0, 2.5), (19.0, 1.8)]);
    pub(crate) const EVENING: Self = Self::Around(&[(7.0, 1.0), (17.5, 1.5), (19.0, 1.5), (21.0, 1.3)]);
}

/// The part of the year in which a machine is used.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Season {
    AllYear,
    Cold,
    Warm,
}

/// How a household uses a machine that does not run by itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Usage {
    per_day: f64,
    when: When,
    season: Season,
    /// No run lasts longer, so a window need look back no further.
    longest: f64,
    /// Set for a machine whose uses follow another's.
    lag: Option<Lag>,
}

/// How a machine follows the one whose habits it shares.
#[derive(Clone, Copy, Debug)]
struct Lag {
    seconds: f64,
    /// The share of the leader's uses that are followed.
    share: f64,
}

/// One use: when it is meant to begin, and the seed of its run.
struct Use {
    start: f64,
    seed: u64,
}

impl Usage {
    pub(crate) fn new(per_day: f64, when: When, longest_hours: f64) -> Self {
        Self { per_day, when, season: Season::AllYear, longest: longest_hours * HOUR, lag: None }
    }

    pub(crate) fn during(self, season: Season) -> Self {
        Self { season, ..self }
    }

    /// Takes on the habits of `leader`, whose runs last about `seconds`, but is used no more often than before.
    pub(crate) fn following(self, leader: Self, seconds: f64) -> Self {
        let earlier = leader.lag.unwrap_or(Lag { seconds: 0.0, share: 1.0 });
        let lag = Lag { seconds: earlier.seconds + seconds, share: earlier.share.min(self.per_day / leader.per_day) };
        Self { longest: self.longest, lag: Some(lag), ..leader }
    }

    #[cfg(test)]
    pub(crate) fn longest(&self) -> f64 {
        self.longest
    }

    /// Adds every run that reaches the window. A use that finds the machine busy waits for it.
    pub(crate) fn fill(&self, seed: u64, window: &mut Window, run: &dyn Fn(&mut Trace, &mut Dice)) {
        let span = window.span();
        let mut trace = Trace::new();
        for day in index_of(span.start - self.longest - DAWN, DAY)..=index_of(span.end - DAWN, DAY) {
            let uses = self.uses(seed, day);
            let day_end = (day + 1) as f64 * DAY + DAWN;
            let mut free = f64::MIN;
            for (index, this) in uses.iter().enumerate() {
                let start = this.start.max(free);
                if start >= span.end.min(day_end) {
                    break;
                }
                // A run that can touch neither the window nor the next use need not be drawn.
                let latest_end = start + self.longest;
                let next = uses.get(index + 1).map_or(f64::MAX, |next| next.start);
                if latest_end < span.start.min(next) {
                    continue;
                }
                let mut dice = Dice::new(this.seed);
                trace.clear();
                run(&mut trace, &mut dice);
                let mut end = latest_end.min(start + trace.seconds());
                if end > day_end
                    && let Some(tomorrow) = self.uses(seed, day + 1).first()
                {
                    end = end.min(tomorrow.start);
                }
                if end > span.start {
                    trace.place(window, start, end, 1.0);
                }
                free = if next < end { end + dice.minutes(1.0..15.0) } else { end };
            }
        }
    }

    /// The day's uses, in order.
    fn uses(&self, seed: u64, day: i64) -> Vec<Use> {
        // Washing piles up, so the count follows a running total and no week goes without.
        let mut dice = Dice::stream(seed, day);
        let phase = Dice::new(seed).between(0.0..1.0);
        let total =
            |day: i64, dice: &mut Dice| index_of(self.per_day * (day as f64 + dice.between(0.0..1.0)) + phase, 1.0);
        let count = total(day + 1, &mut Dice::stream(seed, day + 1)) - total(day, &mut dice);
        let need = match self.season {
            Season::AllYear => 1.0,
            Season::Cold => 0.6 - 0.8 * warmth(day),
            Season::Warm => 0.4 + 0.8 * warmth(day),
        };
        if !dice.chance(need) {
            return vec![];
        }
        let lateness = 2.0 * phase - 1.0;
        let mut uses = Vec::with_capacity(count as usize);
        for _ in 0..count {
            let since_dawn = (self.hour(lateness, &mut dice) * HOUR - DAWN).rem_euclid(DAY);
            uses.push(Use { start: day as f64 * DAY + DAWN + since_dawn, seed: dice.seed() });
        }
        uses.sort_unstable_by(|a, b| a.start.total_cmp(&b.start));
        if let When::Timer(_) = self.when {
            uses.truncate(1);
        }
        if let Some(lag) = self.lag {
            let delay = lag.seconds + dice.minutes(3.0..45.0);
            uses.retain_mut(|this| {
                this.start += delay;
                dice.chance(lag.share)
            });
        }
        uses
    }

    fn hour(&self, lateness: f64, dice: &mut Dice) -> f64 {
        match self.when {
            When::Timer(hour) => hour,
            When::Anytime => dice.between(0.0..24.0),
            When::Around(_) if dice.chance(UNPLANNED) => dice.between(6.5..23.5) + lateness,
            When::Around(peaks) => {
                let (hour, deviation) = dice.pick(peaks);
                hour + lateness + deviation * dice.normal()
            }
        }
    }
}
