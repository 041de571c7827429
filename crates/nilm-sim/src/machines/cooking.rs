//! Ovens and hobs.

use crate::calendar::MINUTE;
use crate::dice::Dice;
use crate::load::Load;
use crate::machine::Machine;
use crate::region::Region;
use crate::usage::{Usage, When};

pub(super) fn oven(region: Region, dice: &mut Dice) -> Machine {
    let countertop = dice.chance(0.2);
    let watts = dice.between(if countertop {
        1100.0..region.either(2000.0, 1750.0)
    } else {
        region.either(1700.0..3200.0, 2200.0..4200.0)
    });
    let fan_and_lamp = Load::motor(dice.maybe(0.85, 20.0..90.0), 0.8);
    // Some ovens add the grill while they heat up.
    let boost = 1.0 + dice.maybe(0.3, 0.15..0.5);
    let preheat = dice.minutes(if countertop { 2.5..6.0 } else { 6.0..16.0 });
    let cycle = dice.skewed(if countertop { 25.0..120.0 } else { 45.0..480.0 });
    let overrun = dice.maybe(0.5, 3.0..25.0) * MINUTE;
    let usage = Usage::new(dice.skewed(0.25..1.1), When::DINNER, 4.0);

    Machine::used(usage, move |trace, dice| {
        let element = Load::resistive(watts * dice.pick(&[1.0, 1.0, 1.0, 0.85, 0.7]) * dice.about(0.025));
        let heat = dice.between(0.7..1.25);
        trace.settle(preheat * heat, element * boost, 0.02, MINUTE);
        let grilling = dice.chance(0.12);
        let duty = if grilling { 0.8 } else { heat * dice.between(if countertop { 0.35..0.6 } else { 0.22..0.45 }) };
        let seconds = MINUTE * dice.skewed(if countertop || grilling { 5.0..25.0 } else { 15.0..130.0 });
        let openings = dice.count(0..=2);
        for part in 0..=openings {
            if part > 0 {
                trace.hold(preheat * dice.between(0.1..0.35), element);
            }
            trace.cycle(seconds / f64::from(openings + 1), element, cycle, duty, 0.2, dice);
        }
        trace.underlay(0.0, fan_and_lamp);
        trace.hold(overrun, fan_and_lamp * 0.4);
    })
}

pub(super) fn hob(region: Region, dice: &mut Dice) -> Machine {
    let induction = dice.chance(region.either(0.35, 0.08));
    let small = dice.between(1000.0..1500.0);
    let large = dice.between(region.either(1700.0..2300.0, 1900.0..2700.0));
    let cycle = if dice.chance(0.15) { dice.skewed(90.0..600.0) } else { dice.skewed(12.0..70.0) };
    let hood = Load::motor(dice.maybe(0.5, 50.0..220.0), 0.85);
    let usage = Usage::new(dice.skewed(0.6..2.2), When::MEALS, 2.0);

    Machine::used(usage, move |trace, dice| {
        for ring in 0..dice.pick(&[1, 1, 2, 2, 3]) {
            trace.seek(if ring == 0 { 0.0 } else { dice.minutes(0.5..20.0) });
            let element = Load::resistive(dice.pick(&[small, 0.5 * (small + large), large]) * dice.about(0.025));
            let start = trace.now();
            trace
                .hold(MINUTE * dice.skewed(1.0..10.0), element * if induction { dice.between(0.7..1.35) } else { 1.0 });
            for _ in 0..dice.count(1..=3) {
                let seconds = MINUTE * dice.skewed(1.5..22.0);
                let level = dice.between(0.12..0.75);
                if induction && level > 0.25 {
                    trace.hold(seconds, element * level);
                } else {
                    trace.pulse(seconds, element, if induction { 5.0 } else { cycle * dice.about(0.25) }, level);
                }
            }
            if ring == 0 && dice.chance(0.6) {
                trace.underlay(start, hood);
            }
        }
    })
}
