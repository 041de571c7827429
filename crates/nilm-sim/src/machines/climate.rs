//! Heating, cooling and drying the air.

use crate::calendar::{HOUR, MINUTE};
use crate::dice::Dice;
use crate::load::Load;
use crate::machine::Machine;
use crate::region::Region;
use crate::trace::Trace;
use crate::usage::{Season, Usage, When};

const MORNING_AND_EVENING: When = When::Around(&[(5.5, 1.0), (16.0, 1.5)]);

pub(super) fn heater(region: Region, dice: &mut Dice) -> Machine {
    if dice.chance(region.either(0.15, 0.0)) {
        return storage_heaters(dice);
    }
    if dice.chance(0.08) {
        return sauna_or_hot_tub(dice);
    }
    let watts = dice.between(region.either(500.0..3000.0, 600.0..2400.0));
    let cycle = MINUTE * dice.skewed(0.7..45.0);
    let fan = Load::motor(dice.maybe(0.3, 10.0..40.0), 0.7);
    let usage = Usage::new(dice.skewed(0.5..2.5), When::EVENING, 10.0).during(Season::Cold);

    Machine::used(usage, move |trace, dice| {
        let element = Load::resistive(watts * dice.pick(&[1.0, 1.0, 1.0, 0.6, 0.5]) * dice.about(0.025));
        trace.settle(MINUTE * dice.skewed(5.0..70.0), element, 0.03, MINUTE);
        let seconds = if dice.chance(0.8) { HOUR * dice.skewed(0.3..8.0) } else { 0.0 };
        for _ in 0..2 {
            let duty = dice.between(0.2..0.75);
            if cycle < 4.0 * MINUTE {
                trace.pulse(0.5 * seconds, element, cycle * dice.about(0.15), duty);
            } else {
                trace.cycle(0.5 * seconds, element, cycle, duty, 0.2, dice);
            }
        }
        trace.underlay(0.0, fan);
    })
}

/// A strong element that warms up for most of an hour, much as a car charges.
fn sauna_or_hot_tub(dice: &mut Dice) -> Machine {
    let element = Load::resistive(dice.between(3000.0..9000.0));
    let pump = Load::motor(dice.maybe(0.5, 150.0..1500.0), 0.85);
    let cycle = dice.minutes(5.0..20.0);
    let usage = Usage::new(dice.skewed(0.2..1.0), When::Around(&[(18.5, 1.5)]), 3.0);

    Machine::used(usage, move |trace, dice| {
        let element = element * dice.about(0.025);
        trace.settle(dice.minutes(20.0..60.0), element, 0.02, MINUTE);
        trace.cycle(dice.minutes(25.0..110.0), element, cycle, dice.between(0.35..0.7), 0.2, dice);
        trace.underlay(0.0, pump);
    })
}

/// Several heaters start together on the night tariff, and drop out one by one as they fill.
fn storage_heaters(dice: &mut Dice) -> Machine {
    let count = dice.count(1..=4);
    let sizes = dice.seed();
    let usage = Usage::new(2.0, When::Timer(0.5 * f64::from(dice.count(45..=51))), 7.1).during(Season::Cold);

    Machine::used(usage, move |trace, dice| {
        let mut sizes = Dice::new(sizes);
        for _ in 0..count {
            let element = Load::resistive(sizes.pick(&[850.0, 1700.0, 1700.0, 2550.0, 3400.0]) * dice.about(0.03));
            trace.seek(0.0);
            trace.hold(HOUR * dice.between(1.5..6.0), element);
            trace.cycle(7.0 * HOUR - trace.now(), element, 40.0 * MINUTE, 0.3, 0.4, dice);
        }
    })
}

pub(super) fn air_conditioner(region: Region, dice: &mut Dice) -> Machine {
    let central = dice.chance(region.either(0.05, 0.65));
    let watts = dice.skewed(if central { 1500.0..5000.0 } else { 400.0..1600.0 });
    let inverter = dice.chance(region.either(0.7, 0.15));
    let compressor = Compressor::draw(watts, inverter, dice);
    let usage = Usage::new(dice.between(0.8..2.0), When::Around(&[(11.0, 2.0), (14.0, 2.0), (20.0, 2.0)]), 16.0);
    Machine::used(usage.during(Season::Warm), move |trace, dice| {
        compressor.run(trace, HOUR * dice.skewed(1.0..13.0), dice)
    })
}

pub(super) fn heat_pump(region: Region, dice: &mut Dice) -> Machine {
    let watts = dice.skewed(region.either(700.0..3500.0, 1400.0..4500.0));
    let inverter = dice.chance(region.either(0.6, 0.25));
    let compressor = Compressor::draw(watts, inverter, dice);
    let backup = Load::resistive(dice.maybe(0.5, region.either(2000.0..6000.0, 4500.0..10_000.0)));
    let usage = Usage::new(2.0, MORNING_AND_EVENING, 16.0).during(Season::Cold);

    Machine::used(usage, move |trace, dice| {
        compressor.run(trace, HOUR * dice.between(2.0..12.0), dice);
        // The backup heater runs while the outdoor coil defrosts.
        let end = trace.now();
        for _ in 0..dice.pick(&[0, 0, 1, 2]) {
            trace.seek(dice.between(0.0..end));
            trace.hold(dice.minutes(2.0..12.0), backup);
        }
    })
}

pub(super) fn dehumidifier(dice: &mut Dice) -> Machine {
    let compressor = Compressor::draw(dice.skewed(170.0..700.0), false, dice);
    let usage = Usage::new(dice.between(0.5..2.0), When::Anytime, 16.0);
    Machine::used(usage, move |trace, dice| compressor.run(trace, HOUR * dice.skewed(2.0..13.0), dice))
}

/// A refrigerant circuit with its fan.
#[derive(Clone, Copy)]
struct Compressor {
    load: Load,
    fan: Load,
    /// Whether the fan keeps turning between the compressor's runs.
    constant_fan: bool,
    inverter: bool,
    /// What a second stage adds late in a long run, as a share of the first.
    second_stage: f64,
    cycle: f64,
    /// The share of its draw that is missing until the pressure has built up, and the time constant of that.
    warm_up: (f64, f64),
}

impl Compressor {
    fn draw(watts: f64, inverter: bool, dice: &mut Dice) -> Self {
        Self {
            load: if inverter { Load::electronic(watts) } else { Load::motor(watts, dice.between(0.82..0.97)) },
            fan: Load::motor(watts * dice.between(0.04..0.16), 0.7),
            constant_fan: inverter || dice.chance(0.4),
            inverter,
            second_stage: dice.maybe(0.2, 0.25..0.45),
            cycle: MINUTE * dice.skewed(if inverter { 40.0..120.0 } else { 10.0..60.0 }),
            warm_up: (dice.between(0.05..0.3), dice.minutes(0.7..5.0)),
        }
    }

    fn run(&self, trace: &mut Trace, seconds: f64, dice: &mut Dice) {
        let peak_duty = dice.between(0.35..0.95);
        let mut on = (self.cycle * dice.between(0.6..3.0)).min(seconds);
        while trace.now() < seconds {
            // The need is greatest in the middle of the run.
            let duty = peak_duty * (1.0 - 0.8 * (trace.now() / seconds - 0.5).abs());
            let start = trace.now();
            let load = self.load * (0.9 + 0.15 * duty) * dice.about(0.03);
            if self.inverter {
                trace.ramp(self.warm_up.1, load, 0.2, 1.0);
                trace.wander(0.15 * on, load * 0.95, 0.1, 5.0 * MINUTE, dice);
                trace.ramp(0.15 * on, load, 0.95, 0.8 * duty);
                trace.wander(0.7 * on, load * (0.7 * duty), 0.3, 12.0 * MINUTE, dice);
            } else {
                trace.hold(0.4, load * 3.5);
                trace.settle(on, load, -self.warm_up.0, self.warm_up.1);
                trace.underlay(start + 0.8 * self.cycle, load * self.second_stage);
            }
            if !self.constant_fan {
                trace.wait(MINUTE);
                trace.underlay(start, self.fan);
            }
            trace.wait(self.cycle * (1.0 - duty) * dice.about(0.3) * if self.inverter { 0.3 } else { 1.0 });
            on = self.cycle * duty * dice.about(0.3);
        }
        if self.constant_fan {
            trace.underlay(0.0, self.fan);
        }
    }
}

pub(super) fn furnace_fan(region: Region, dice: &mut Dice) -> Machine {
    let blower = Load::motor(dice.skewed(region.either(120.0..450.0, 180.0..800.0)), dice.between(0.6..0.95));
    let inducer = Load::motor(dice.between(50.0..160.0), 0.7);
    let igniter = Load::resistive(dice.maybe(0.7, 60.0..420.0));
    let cycle = dice.minutes(12.0..50.0);
    let usage = Usage::new(2.0, MORNING_AND_EVENING, 14.0).during(Season::Cold);

    Machine::used(usage, move |trace, dice| {
        let seconds = HOUR * dice.between(3.0..12.0);
        let duty = dice.between(0.15..0.6);
        let mut on = cycle * dice.between(0.5..1.5);
        while trace.now() < seconds {
            let start = trace.now();
            trace.wait(15.0);
            trace.hold(20.0, igniter);
            trace.wait(30.0);
            trace.ramp(on, blower, 1.02, 0.97);
            trace.underlay(start, inducer);
            trace.hold(100.0, blower);
            trace.wait(cycle * (1.0 - duty) * dice.about(0.3));
            on = cycle * duty * dice.about(0.25);
        }
    })
}
