use crate::calendar::{DAY, HOUR, index_of, warmth};
use crate::dice::Dice;
use crate::trace::Trace;
use crate::window::Window;

/// The rhythm of a machine that runs by itself, day and night.
///
/// Time is cut into rounds, and each round into cycles that fill it exactly. A window then needs only the
/// rounds that it touches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cycling {
    /// The usual length of a cycle, in seconds.
    pub(crate) cycle: f64,
    /// How far a cycle's length strays from the usual one, as a share of it.
    pub(crate) spread: f64,
    /// The usual number of cycles in a round.
    pub(crate) per_round: f64,
    /// The seconds added to the first cycle of a round, in which a freezer defrosts and recovers.
    pub(crate) extra: f64,
}

/// The time that one cycle must fill.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub(crate) seconds: f64,
    pub(crate) opens_round: bool,
    /// The hour of the day at which it begins.
    pub(crate) hour: f64,
    /// From -1 in the coldest month to 1 in the warmest.
    pub(crate) warmth: f64,
}

impl Cycling {
    /// An ordinary cycle, at any time.
    pub(crate) fn any_slot(&self, dice: &mut Dice) -> Slot {
        let seconds = self.cycle * dice.about(self.spread);
        Slot { seconds, opens_round: false, hour: dice.between(0.0..24.0), warmth: dice.between(-1.0..1.0) }
    }

    pub(crate) fn fill(&self, seed: u64, window: &mut Window, run: &dyn Fn(&mut Trace, Slot, &mut Dice)) {
        // How much of a round its start may be late by.
        const SLACK: f64 = 0.25;
        let span = window.span();
        let usual = self.cycle * self.per_round + self.extra;
        let phase = Dice::new(seed).between(0.0..usual);
        let start_of = |round: i64, dice: &mut Dice| phase + usual * (round as f64 + dice.between(0.0..SLACK));
        let mut trace = Trace::new();
        let mut cycles = vec![];
        for round in index_of(span.start - phase - SLACK * usual, usual)..=index_of(span.end - phase, usual) {
            let mut dice = Dice::stream(seed, round);
            let mut start = start_of(round, &mut dice);
            let shared = start_of(round + 1, &mut Dice::stream(seed, round + 1)) - start - self.extra;
            let count = (shared / self.cycle * dice.about(0.5 * self.spread)).round().max(1.0) as usize;
            cycles.clear();
            cycles.extend((0..count).map(|_| (dice.about(self.spread), dice.seed())));
            let unit = shared / cycles.iter().map(|(weight, _)| weight).sum::<f64>();
            let warmth = warmth(index_of(start, DAY));
            for (index, &(weight, seed)) in cycles.iter().enumerate() {
                let opens_round = index == 0;
                let seconds = weight * unit + if opens_round { self.extra } else { 0.0 };
                if start + seconds > span.start && start < span.end {
                    let slot = Slot { seconds, opens_round, hour: start.rem_euclid(DAY) / HOUR, warmth };
                    trace.clear();
                    run(&mut trace, slot, &mut Dice::new(seed));
                    trace.place(window, start, start + seconds, 1.0);
                }
                start += seconds;
            }
        }
    }
}
