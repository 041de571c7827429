//! The small and the nameless loads that every other one is seen against.

use super::programme::Programmes;
use crate::calendar::{HOUR, MINUTE};
use crate::cycling::Cycling;
use crate::dice::Dice;
use crate::load::Load;
use crate::machine::Machine;
use crate::region::Region;
use crate::usage::{Usage, When};

pub(super) fn always_on(region: Region, dice: &mut Dice) -> Machine {
    let watts = dice.skewed(region.either(12.0..280.0, 50.0..450.0));
    let base = Load { watts, var: watts * dice.between(-0.5..0.4) };
    let spread = dice.skewed(0.01..0.12);
    let step = MINUTE * dice.skewed(10.0..50.0);
    // An aquarium's heater, a recorder that wakes up or the like.
    let blip = Load::resistive(if dice.chance(0.35) { dice.skewed(5.0..90.0) } else { 0.0 });
    let blip_cycle = MINUTE * dice.skewed(1.0..25.0);
    let blip_duty = dice.between(0.08..0.6);
    let cycling = Cycling { cycle: 3.0 * HOUR, spread: 0.7, per_round: 8.0, extra: 0.0 };

    Machine::cycling(cycling, move |trace, slot, dice| {
        trace.wander(slot.seconds, base * dice.about(1.5 * spread), spread, step, dice);
        trace.seek(0.0);
        trace.pulse(slot.seconds, blip, blip_cycle * dice.about(0.2), blip_duty * dice.about(0.3));
    })
}

/// One run is a spell of people being up and about, switching lamps on and off.
pub(super) fn lighting(region: Region, dice: &mut Dice) -> Machine {
    let filament = dice.chance(region.either(0.4, 0.55));
    let typical = dice.skewed(if filament { 35.0..120.0 } else { 7.0..35.0 });
    let rooms = dice.seed();
    let usage = Usage::new(dice.between(2.5..4.0), When::EVENING, 6.0);

    Machine::used(usage, move |trace, dice| {
        let seconds = HOUR * dice.skewed(0.6..5.5);
        for _ in 0..2 + (seconds / (25.0 * MINUTE)) as u32 {
            let watts = typical * Dice::stream(rooms, dice.count(0..=7).into()).skewed(0.35..3.0);
            let on = dice.skewed(40.0..seconds);
            trace.seek(dice.between(0.0..seconds - on));
            trace.hold(on, if filament { Load::resistive(watts) } else { Load::electronic(watts) });
        }
    })
}

pub(super) fn electronics(dice: &mut Dice) -> Machine {
    let load = Load::electronic(dice.skewed(25.0..330.0));
    let spread = dice.skewed(0.05..0.5);
    let step = MINUTE * dice.skewed(1.2..12.0);
    let usage =
        Usage::new(dice.between(0.8..2.5), When::Around(&[(9.0, 1.5), (15.0, 2.5), (19.0, 1.3), (20.0, 1.0)]), 8.0);

    Machine::used(usage, move |trace, dice| {
        trace.wander(HOUR * dice.skewed(0.4..7.0), load * dice.about(0.15), spread, step, dice);
    })
}

/// A load that never settles: a heater or a compressor under fine control, or many small things at once.
fn restless(dice: &mut Dice) -> Machine {
    let load = Load::motor(dice.skewed(80.0..2500.0), dice.between(0.9..1.0));
    let step = dice.skewed(20.0..900.0);
    let wobble = dice.skewed(0.03..0.5);
    let is_switched = dice.chance(0.35);
    let usual = HOUR * dice.skewed(0.7..9.0);
    let usage = Usage::new(dice.skewed(0.5..2.5), dice.pick(&[When::Anytime, When::EVENING, When::DAYTIME]), 16.0);

    Machine::used(usage, move |trace, dice| {
        let end = usual * dice.between(0.4..1.6);
        let mut level = dice.between(0.3..1.0);
        while trace.now() < end {
            let seconds = (dice.minutes(4.0..50.0)).min(end + 1.0 - trace.now());
            if is_switched {
                trace.cycle(seconds, load, 2.0 * step, 0.9 * level, wobble, dice);
            } else {
                trace.wander(seconds, load * level, wobble, step, dice);
            }
            level = (level * dice.about(0.35)).clamp(0.1, 1.0);
        }
    })
}

/// A ventilator, a frost guard or the like. It cycles day and night as a fridge does, but draws more or is quicker.
fn round_the_clock(dice: &mut Dice) -> Machine {
    let is_quick = dice.chance(0.3);
    let load = Load::motor(dice.skewed(if is_quick { 40.0..1500.0 } else { 280.0..1500.0 }), dice.between(0.7..1.0));
    let cycle = MINUTE * dice.skewed(if is_quick { 3.0..18.0 } else { 18.0..150.0 });
    let duty = dice.between(0.1..0.6);
    let excess = dice.between(-0.2..0.35);
    let cycling = Cycling { cycle, spread: dice.skewed(0.01..0.4), per_round: 12.0, extra: 0.0 };

    Machine::cycling(cycling, move |trace, slot, dice| {
        let seconds = slot.seconds * duty * dice.about(cycling.spread);
        trace.settle(seconds, load * dice.about(0.03), excess, 0.3 * seconds);
    })
}

/// A few stages of any power and shape. It teaches a model that the unfamiliar belongs to no target.
pub(super) fn gadget(dice: &mut Dice) -> Machine {
    match dice.between(0.0..1.0) {
        ..0.25 => return restless(dice),
        0.25..0.33 => return round_the_clock(dice),
        _ => {}
    }
    let watts = dice.skewed(30.0..3000.0);
    let load = if dice.chance(0.5) { Load::resistive(watts) } else { Load::motor(watts, dice.between(0.6..0.98)) };
    // The stronger a machine is, the shorter and the more rarely it runs.
    let stage = dice.skewed(15.0..HOUR * (300.0 / watts).min(1.0));
    let stages = dice.pick(&[1, 1, 2, 3, 5]);
    let programmes = Programmes::draw(dice);
    let when = dice.pick(&[When::DAYTIME, When::MEALS, When::EVENING, When::Anytime]);
    let usage = Usage::new(dice.skewed(0.2..if watts > 1000.0 { 1.5 } else { 6.0 }), when, 16.0);

    Machine::used(usage, move |trace, dice| {
        let mut plan = programmes.choose(dice);
        for index in 0..stages {
            let load = load * dice.about(0.03) * if index == 0 { 1.0 } else { plan.skewed(0.05..1.2) };
            let seconds = stage * plan.skewed(0.4..2.0) * dice.about(0.4);
            match plan.count(0..=4) {
                0 => trace.hold(seconds, load),
                1 => trace.ramp(seconds, load, 1.0, plan.between(0.3..1.3)),
                2 => trace.settle(seconds, load, plan.between(-0.4..0.6), 0.15 * seconds),
                3 => trace.pulse(seconds, load, seconds / plan.skewed(2.0..40.0), plan.between(0.15..0.8)),
                _ => trace.wander(seconds, load, plan.between(0.05..0.6), 0.1 * seconds, dice),
            }
            trace.wait(stage * plan.maybe(0.4, 0.0..0.5));
        }
    })
}
