//! Heating and pumping water.

use crate::calendar::{HOUR, MINUTE};
use crate::dice::Dice;
use crate::load::Load;
use crate::machine::Machine;
use crate::region::Region;
use crate::usage::{Season, Usage, When};

pub(super) fn electric_shower(dice: &mut Dice) -> Machine {
    // The ratings hold at 240 V, which few homes get under such a load.
    let watts = dice.pick(&[7000.0, 7500.0, 8500.0, 8500.0, 9000.0, 9500.0, 9500.0, 10_500.0, 10_800.0])
        * dice.between(0.88..1.03);
    let low_share = dice.between(0.45..0.62);
    let pump = Load::motor(dice.maybe(0.25, 20.0..130.0), 0.7);
    let usual = dice.minutes(4.0..11.0);
    let usage = Usage::new(dice.skewed(0.6..3.0), When::BATHROOM, 0.6);

    Machine::used(usage, move |trace, dice| {
        let heater = Load::resistive(watts * dice.about(0.02) * if dice.chance(0.08) { low_share } else { 1.0 });
        let seconds = usual * dice.skewed(0.45..2.0);
        trace.hold(dice.maybe(0.2, 3.0..30.0), heater * low_share);
        let first = if dice.chance(0.15) { dice.between(0.2..0.8) } else { 1.0 };
        trace.wander(first * seconds, heater, 0.008, 90.0, dice);
        if first < 1.0 {
            trace.wait(dice.skewed(8.0..150.0));
            trace.wander((1.0 - first) * seconds, heater, 0.008, 90.0, dice);
        }
        trace.wait(5.0);
        trace.underlay(0.0, pump);
    })
}

pub(super) fn water_heater(region: Region, dice: &mut Dice) -> Machine {
    if dice.chance(region.either(0.12, 0.04)) {
        return tankless(dice);
    }
    if dice.chance(region.either(0.35, 0.03)) {
        return timed_tank(dice);
    }
    let small = dice.chance(region.either(0.35, 0.08));
    let watts = dice.between(if small { 1200.0..2200.0 } else { region.either(1500.0..3100.0, 3300.0..5500.0) });
    let top_up = dice.minutes(if small { 1.5..5.0 } else { 4.0..11.0 });
    let usage = Usage::new(dice.between(4.0..12.0), if dice.chance(0.5) { When::Anytime } else { When::EVENING }, 2.1);

    Machine::used(usage, move |trace, dice| {
        let water_was_drawn = dice.chance(0.35);
        let seconds = top_up * if water_was_drawn { dice.skewed(1.5..10.0) } else { dice.about(0.15) };
        trace.wander(seconds, Load::resistive(watts * dice.about(0.02)), 0.008, 10.0 * MINUTE, dice);
    })
}

/// A tank that heats on a cheap tariff, and is then held at its temperature.
fn timed_tank(dice: &mut Dice) -> Machine {
    let watts = dice.between(1200.0..3200.0);
    let usual = HOUR * dice.between(0.8..3.5);
    let usage = Usage::new(2.0, When::Timer(0.5 * f64::from(dice.count(44..=60))), 8.0);

    Machine::used(usage, move |trace, dice| {
        let element = Load::resistive(watts * dice.about(0.02));
        trace.wander(usual * dice.about(0.45), element, 0.01, 20.0 * MINUTE, dice);
        trace.cycle(dice.maybe(0.6, 0.5..2.5) * HOUR, element, 45.0 * MINUTE, 0.15, 0.4, dice);
    })
}

/// A heater at the tap, whose power follows the flow.
fn tankless(dice: &mut Dice) -> Machine {
    let watts = dice.pick(&[3500.0, 4400.0, 5700.0, 13_000.0, 18_000.0, 21_000.0]);
    let usage = Usage::new(dice.between(5.0..16.0), When::DRINKS, 0.4);

    Machine::used(usage, move |trace, dice| {
        let element = Load::resistive(watts * if watts < 6000.0 { dice.about(0.02) } else { dice.between(0.3..0.9) });
        for _ in 0..dice.count(1..=4) {
            trace.wander(dice.skewed(5.0..150.0), element, 0.1, 30.0, dice);
            trace.wait(dice.skewed(5.0..120.0));
        }
    })
}

pub(super) fn pump(region: Region, dice: &mut Dice) -> Machine {
    if dice.chance(region.either(0.75, 0.2)) {
        return boiler_pump(dice);
    }
    let motor = Load::motor(dice.skewed(region.either(250.0..1300.0, 350.0..2200.0)), dice.between(0.65..0.95));
    if dice.chance(0.35) {
        // A pool's filter.
        let seconds = HOUR * f64::from(dice.count(3..=10));
        let usage = Usage::new(2.0, When::Timer(f64::from(dice.count(6..=12))), 10.1).during(Season::Warm);
        return Machine::used(usage, move |trace, dice| trace.settle(seconds, motor * dice.about(0.03), 0.08, MINUTE));
    }
    // A well's pump works harder as the pressure rises, and a sump's less as it empties.
    let change = dice.between(-0.12..0.12);
    let usual = dice.skewed(12.0..180.0);
    let usage = Usage::new(dice.skewed(4.0..25.0), if change > 0.0 { When::DRINKS } else { When::Anytime }, 0.3);
    Machine::used(usage, move |trace, dice| {
        trace.hold(0.4, motor * 3.5);
        let seconds = usual * if dice.chance(0.15) { dice.between(1.5..5.0) } else { dice.about(0.1) };
        trace.ramp(seconds, motor * dice.about(0.02), 1.0, 1.0 + change);
    })
}

/// A gas or oil boiler's pump and fan, which can cycle much as a fridge does.
fn boiler_pump(dice: &mut Dice) -> Machine {
    let pump = Load::motor(dice.skewed(15.0..100.0), 0.85);
    let burner = Load::motor(dice.skewed(20.0..180.0), 0.75);
    let cycle = MINUTE * dice.skewed(5.0..30.0);
    let usage = Usage::new(2.0, When::Around(&[(6.0, 0.5), (16.5, 1.0)]), 8.0).during(Season::Cold);

    Machine::used(usage, move |trace, dice| {
        trace.wander(dice.minutes(10.0..45.0), burner, 0.2, 8.0 * MINUTE, dice);
        trace.cycle(HOUR * dice.between(0.5..6.0), burner, cycle, dice.between(0.2..0.7), 0.3, dice);
        trace.wait(3.0 * MINUTE);
        trace.underlay(0.0, pump);
    })
}
