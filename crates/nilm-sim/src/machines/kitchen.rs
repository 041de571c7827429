//! Small kitchen appliances that run for minutes.

use crate::calendar::MINUTE;
use crate::dice::Dice;
use crate::load::Load;
use crate::machine::Machine;
use crate::region::Region;
use crate::trace::Trace;
use crate::usage::{Usage, When};

/// The joules that warm a litre of water by one degree.
const HEAT_CAPACITY: f64 = 4186.0;

pub(super) fn kettle(region: Region, dice: &mut Dice) -> Machine {
    let ratings = match region {
        Region::NorthAmerica => 1000.0..1550.0,
        Region::Europe if dice.chance(0.04) => 900.0..1700.0,
        Region::Europe if dice.chance(0.45) => 2500.0..3100.0,
        Region::Europe => 1750.0..2500.0,
    };
    let watts = dice.between(ratings);
    let usual_litres = dice.skewed(0.45..1.3);
    let efficiency = dice.between(0.8..0.92);
    let sag = dice.between(0.0..0.025);
    let keeps_warm = dice.chance(0.06);
    let usage = Usage::new(dice.skewed(region.either(1.5..9.0, 1.0..4.0)), When::DRINKS, 0.8);

    Machine::used(usage, move |trace, dice| {
        let element = Load::resistive(watts * dice.about(0.025));
        let litres = (usual_litres * dice.skewed(0.5..1.8)).clamp(0.25, 1.7);
        let still_warm = dice.chance(0.2);
        let degrees = dice.between(if still_warm { 15.0..65.0 } else { 76.0..90.0 });
        let boil = litres * degrees * HEAT_CAPACITY / (efficiency * element.watts) + dice.between(6.0..18.0);
        trace.settle(boil, element, sag, 20.0);
        if keeps_warm && dice.chance(0.5) {
            trace.cycle(dice.minutes(10.0..30.0), element, 4.0 * MINUTE, 0.04, 0.2, dice);
        } else if dice.chance(0.12) {
            // Forgotten, and brought back to the boil.
            trace.wait(dice.minutes(0.5..8.0));
            trace.hold(dice.between(10.0..40.0), element);
        }
    })
}

pub(super) fn microwave(region: Region, dice: &mut Dice) -> Machine {
    let watts = dice.between(region.either(1000.0..1600.0, 1050.0..1850.0));
    let inverter = dice.chance(0.2);
    let magnetron = if inverter { Load::electronic(watts) } else { Load::motor(watts, dice.between(0.88..0.98)) };
    let fan_and_lamp = Load::motor(dice.skewed(25.0..110.0), 0.8);
    let warm_up = dice.between(1.0..3.5);
    let sag = dice.between(0.02..0.11);
    let cycle = dice.between(15.0..35.0);
    let grill = Load::resistive(dice.maybe(region.either(0.2, 0.05), 900.0..1500.0));
    let overrun = dice.maybe(0.25, 20.0..180.0);
    let usual = dice.skewed(50.0..260.0);
    let usage = Usage::new(dice.skewed(0.8..5.0), When::MEALS, 1.6);

    Machine::used(usage, move |trace, dice| {
        let magnetron = magnetron * (0.93 * dice.about(0.03));
        let level = if dice.chance(0.2) { dice.pick(&[0.2, 0.33, 0.5, 0.6, 0.75]) } else { 1.0 };
        let grilling = grill.watts > 0.0 && dice.chance(0.12);
        let is_cooking = dice.chance(0.1);
        let mut seconds = as_dialled(if is_cooking {
            dice.minutes(4.0..13.0)
        } else {
            usual * dice.skewed(0.25..2.5) / f64::max(level, 0.5)
        });
        for _ in 0..dice.pick(&[1, 1, 1, 1, 2, 2, 3]) {
            let start = trace.now();
            trace.wait(warm_up);
            if level == 1.0 {
                trace.settle(seconds - warm_up, magnetron, sag, 2.5 * MINUTE);
            } else if inverter && level > 0.3 {
                trace.hold(seconds, magnetron * level);
            } else {
                trace.pulse(seconds, magnetron, cycle, level);
            }
            if grilling {
                trace.hold(dice.minutes(1.0..6.0), grill);
            }
            trace.underlay(start, fan_and_lamp);
            // The door opens, and the food is stirred.
            trace.hold(dice.between(3.0..12.0), fan_and_lamp * 0.4);
            trace.wait(dice.skewed(2.0..90.0));
            seconds = as_dialled(seconds * dice.between(0.25..1.0));
        }
        trace.hold(overrun, fan_and_lamp * 0.5);
    })
}

/// People dial round times.
fn as_dialled(seconds: f64) -> f64 {
    let step = if seconds < MINUTE { 10.0 } else { 30.0 };
    (seconds / step).round().max(1.0) * step
}

pub(super) fn toaster(region: Region, dice: &mut Dice) -> Machine {
    let four_slots = dice.chance(0.3);
    let watts = dice.between(if four_slots { region.either(1300.0..2000.0, 1300.0..1750.0) } else { 700.0..1100.0 });
    let browning = dice.between(90.0..220.0);
    let usage = Usage::new(dice.skewed(0.3..2.0), When::Around(&[(7.5, 0.8), (8.0, 1.2), (13.0, 3.0)]), 0.4);

    Machine::used(usage, move |trace, dice| {
        let share = if four_slots && dice.chance(0.5) { 0.5 } else { 1.0 };
        let element = Load::resistive(watts * share * dice.about(0.025));
        trace.settle(browning * dice.about(0.25), element, 0.02, 10.0);
        if dice.chance(0.3) {
            trace.wait(dice.skewed(5.0..180.0));
            trace.hold(browning * dice.between(0.2..0.9), element);
        }
    })
}

pub(super) fn coffee_machine(region: Region, dice: &mut Dice) -> Machine {
    let filter = dice.chance(region.either(0.35, 0.65));
    let boiler = Load::resistive(dice.between(if filter {
        700.0..1450.0
    } else {
        region.either(1050.0..1900.0, 1000.0..1500.0)
    }));
    let stays_on = dice.maybe(0.7, 5.0..if filter { 110.0 } else { 45.0 }) * MINUTE;
    let cycle = dice.skewed(if filter { 60.0..300.0 } else { 20.0..240.0 });
    let duty = dice.between(0.04..0.1);
    let heat_up = dice.skewed(25.0..180.0);
    let usage = Usage::new(dice.skewed(if filter { 0.7..2.0 } else { 1.0..5.0 }), When::DRINKS, 2.7);

    Machine::used(usage, move |trace, dice| {
        let boiler = boiler * dice.about(0.025);
        if filter {
            trace.settle(dice.minutes(3.5..11.0), boiler, 0.02, 20.0);
        } else {
            trace.hold(heat_up * dice.between(0.5..1.1), boiler);
            pour_cups(trace, boiler, dice);
        }
        trace.wait(cycle);
        trace.pulse(stays_on * dice.between(0.4..1.1), boiler, cycle * dice.about(0.1), duty);
    })
}

fn pour_cups(trace: &mut Trace, boiler: Load, dice: &mut Dice) {
    for _ in 0..dice.count(1..=3) {
        trace.wait(dice.skewed(5.0..90.0));
        let start = trace.now();
        trace.pulse(dice.between(20.0..55.0), boiler, dice.between(3.0..15.0), dice.between(0.5..1.0));
        trace.underlay(start, Load::motor(50.0, 0.6));
    }
}
