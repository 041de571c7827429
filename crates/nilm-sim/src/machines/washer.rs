//! Washing machines.

use super::programme::Programmes;
use crate::calendar::MINUTE;
use crate::dice::Dice;
use crate::load::Load;
use crate::machine::Machine;
use crate::region::Region;
use crate::trace::Trace;
use crate::usage::{Usage, When};

pub(super) fn washing_machine(region: Region, dice: &mut Dice) -> Machine {
    let usage = Usage::new(dice.skewed(0.5..1.2), When::DAYTIME, 5.0);
    match region {
        Region::Europe if dice.chance(0.85) => drum_washer(usage, dice.between(1700.0..2200.0), 0.93, 1.0, dice),
        Region::Europe => drum_washer(usage, dice.between(1350.0..2700.0), 0.93, 1.0, dice),
        Region::NorthAmerica if dice.chance(0.45) => agitator_washer(usage, dice),
        // Hot water comes from the tap, so only some machines have a heater, for their hottest programme.
        Region::NorthAmerica => drum_washer(usage, dice.between(800.0..1100.0), 0.06, 0.55, dice),
    }
}

/// A drum or an impeller that turns one way, rests, and turns the other.
#[derive(Clone, Copy)]
struct Drum {
    tumble: Load,
    /// The seconds of one turn and its rest.
    rhythm: f64,
    spin: Load,
    pump: Load,
}

/// `heated` is the share of programmes that use the heater, and `length` scales the wash and the rinses.
fn drum_washer(usage: Usage, heater_watts: f64, heated: f64, length: f64, dice: &mut Dice) -> Machine {
    let brushless = dice.chance(0.45);
    let power_factor = dice.between(if brushless { 0.85..0.99 } else { 0.35..0.6 });
    let drum = Drum {
        tumble: Load::motor(dice.skewed(if brushless { 30.0..170.0 } else { 100.0..230.0 }), power_factor),
        rhythm: dice.skewed(12.0..50.0),
        spin: Load::motor(dice.between(if brushless { 200.0..560.0 } else { 320.0..750.0 }), power_factor.max(0.7)),
        pump: Load::motor(dice.between(20.0..65.0), 0.5),
    };
    let controls = Load::electronic(dice.skewed(2.0..12.0));
    let programmes = Programmes::draw(dice);

    Machine::used(usage, move |trace, dice| {
        let mut plan = programmes.choose(dice);
        let weight = dice.between(0.75..1.2);
        let drum = Drum { tumble: drum.tumble * weight, spin: drum.spin * plan.between(0.7..1.05), ..drum };
        let heater = Load::resistive(heater_watts * dice.about(0.025));
        let duty = plan.between(0.35..0.8);

        trace.hold(dice.maybe(0.5, 8.0..30.0), drum.pump);
        drum.fill(trace, dice);
        let start = trace.now();
        trace.wait(if plan.chance(0.1) { plan.minutes(12.0..25.0) } else { plan.minutes(0.5..7.0) });
        let mut wash = length * MINUTE * plan.skewed(6.0..80.0) * dice.about(0.1);
        if plan.chance(heated) {
            // 20, 30, 40, 60 or 90 degrees.
            let kilowatt_hours =
                plan.pick(&[0.07, 0.13, 0.2, 0.25, 0.3, 0.4, 0.4, 0.45, 0.5, 0.8, 0.9, 1.3]) * plan.about(0.2);
            let heat = (3.6e6 * kilowatt_hours / heater.watts * weight * dice.about(0.15)).min(50.0 * MINUTE);
            let first = if plan.chance(0.45) { plan.between(0.3..0.9) } else { 1.0 };
            trace.hold(first * heat, heater);
            trace.wait(plan.minutes(0.3..5.0));
            if plan.chance(0.4) {
                // The heater rests while the water is mixed.
                trace.cycle(2.5 * (1.0 - first) * heat, heater, plan.minutes(2.0..7.0), 0.4, 0.3, dice);
            } else {
                trace.hold((1.0 - first) * heat, heater);
            }
            for _ in 0..plan.pick(&[0, 0, 0, 0, 0, 0, 1, 1, 2, 4]) {
                let rest = wash * dice.between(0.08..0.3);
                trace.wait(rest);
                trace.hold(dice.skewed(25.0..170.0), heater);
                wash -= rest;
            }
        }
        let seconds = trace.now() + wash - start;
        trace.seek(start);
        drum.tumble(trace, seconds, duty, dice);

        let spins_between = plan.chance(0.85);
        let rinse = plan.minutes(2.0..8.5);
        let spin = plan.minutes(1.0..4.0);
        let rinses = (length * plan.between(1.0..4.2)).round() as u32;
        for _ in 0..rinses {
            drum.drain(trace, dice);
            if spins_between {
                drum.spin(trace, spin, dice.between(0.45..0.8), dice);
            }
            drum.fill(trace, dice);
            drum.tumble(trace, rinse * dice.about(0.15), duty, dice);
        }
        drum.drain(trace, dice);
        drum.spin(trace, plan.minutes(4.0..13.0), 1.0, dice);
        drum.tumble(trace, plan.maybe(0.6, 30.0..200.0), 0.5, dice);
        trace.wait(dice.minutes(0.5..3.0));
        trace.underlay(0.0, controls);
    })
}

impl Drum {
    fn fill(&self, trace: &mut Trace, dice: &mut Dice) {
        trace.hold(dice.between(35.0..130.0), Load::motor(8.0, 0.6));
    }

    fn drain(&self, trace: &mut Trace, dice: &mut Dice) {
        trace.ramp(dice.between(25.0..70.0), self.pump, 1.1, 0.8);
    }

    /// The washing falls differently from minute to minute, so the pulses come in short trains.
    fn tumble(&self, trace: &mut Trace, seconds: f64, duty: f64, dice: &mut Dice) {
        let mut left = seconds;
        while left > 0.0 {
            let rhythm = self.rhythm * dice.about(0.2);
            let piece = left.min(rhythm * f64::from(dice.count(1..=7)));
            trace.pulse(piece, self.tumble * dice.about(0.22), rhythm, duty * dice.about(0.25));
            left -= piece;
        }
    }

    /// Balances the load, and then speeds up in stages to `speed` times the top one.
    fn spin(&self, trace: &mut Trace, seconds: f64, speed: f64, dice: &mut Dice) {
        let start = trace.now();
        trace.pulse(dice.skewed(20.0..200.0), self.tumble * 0.9, dice.between(20.0..45.0), 0.75);
        let stages = if speed < 1.0 { 1 } else { dice.count(2..=3) };
        let each = seconds / f64::from(stages);
        let mut from = 0.25;
        for stage in 1..=stages {
            let level = speed * (0.35 + 0.55 * f64::from(stage) / f64::from(stages)) * dice.about(0.1);
            let climb = (each * dice.between(0.15..0.5)).min(MINUTE);
            trace.ramp(climb, self.spin, from, level * dice.between(1.0..1.4));
            trace.wander(each - climb, self.spin * level, 0.12, 35.0, dice);
            from = level;
        }
        trace.wait(dice.between(15.0..60.0));
        trace.underlay(start, self.pump * 0.8);
    }
}

/// A top loader whose one induction motor agitates, pumps and spins.
fn agitator_washer(usage: Usage, dice: &mut Dice) -> Machine {
    let motor = Load::motor(dice.between(330.0..680.0), dice.between(0.45..0.85));
    let spin_share = dice.between(0.7..1.1);
    let spin_excess = dice.between(0.2..0.7);
    let fill = dice.minutes(2.5..7.0);
    let programmes = Programmes::draw(dice);

    Machine::used(usage, move |trace, dice| {
        let mut plan = programmes.choose(dice);
        let level = dice.between(0.6..1.1);
        let motor = motor * (0.7 + 0.3 * level);
        for bath in 0..plan.pick(&[2, 2, 2, 2, 3]) {
            trace.hold(fill * level, Load::motor(10.0, 0.6));
            trace.hold(0.5, motor * 3.0);
            let agitation = plan.minutes(if bath == 0 { 6.0..17.0 } else { 2.0..5.0 });
            let gentle = agitation * plan.maybe(0.35, 0.2..0.6);
            trace.wander(agitation - gentle, motor, 0.05, 50.0, dice);
            trace.wander(gentle, motor * 0.72, 0.05, 50.0, dice);
            trace.wait(plan.between(3.0..70.0));
            trace.ramp(plan.minutes(1.5..2.5), motor, 0.9, 0.7);
            trace.wait(plan.between(1.0..10.0));
            let spin = plan.minutes(if bath == 0 { 2.0..4.5 } else { 4.0..8.0 });
            trace.settle(spin, motor * spin_share, spin_excess, 35.0);
        }
    })
}
