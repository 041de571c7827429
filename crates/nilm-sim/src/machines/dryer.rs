//! Tumble dryers.

use crate::calendar::MINUTE;
use crate::dice::Dice;
use crate::load::Load;
use crate::machine::Machine;
use crate::region::Region;
use crate::trace::Trace;
use crate::usage::{Usage, When};

const AFTER_WASHING: When = When::Around(&[(11.0, 1.8), (13.5, 2.0), (17.0, 2.2), (20.5, 1.5)]);

pub(super) fn tumble_dryer(region: Region, dice: &mut Dice) -> Machine {
    let usage = Usage::new(dice.skewed(0.4..1.0), AFTER_WASHING, 6.0);
    match region {
        _ if dice.chance(region.either(0.4, 0.04)) => heat_pump(usage, dice),
        Region::Europe => european(usage, dice),
        Region::NorthAmerica => north_american(usage, dice),
    }
}

/// The drum's motor, and what it does once the clothes are dry.
#[derive(Clone, Copy)]
struct Drum {
    motor: Load,
    cool_down: f64,
    /// The seconds between the short turns that keep clothes from creasing, or zero.
    crease_guard: f64,
}

impl Drum {
    fn draw(watts: f64, crease_guard: f64, dice: &mut Dice) -> Self {
        Self {
            motor: Load::motor(watts, dice.between(0.5..0.95)),
            cool_down: dice.minutes(3.0..13.0),
            crease_guard: dice.maybe(crease_guard, 30.0..300.0),
        }
    }

    fn finish(&self, trace: &mut Trace, dice: &mut Dice) {
        trace.hold(self.cool_down * dice.about(0.2), self.motor * 0.95);
        if self.crease_guard > 0.0 {
            trace.wait(self.crease_guard);
            let duty = (10.0 / self.crease_guard).min(0.2);
            trace.pulse(MINUTE * dice.skewed(2.0..60.0), self.motor, self.crease_guard, duty);
        }
    }
}

/// A vented or a condenser dryer.
fn european(usage: Usage, dice: &mut Dice) -> Machine {
    let watts = if dice.chance(0.85) { dice.between(1750.0..2650.0) } else { dice.between(1100.0..3000.0) };
    let drum = Drum::draw(dice.between(110.0..270.0), 0.7, dice);
    // The share of the heater that is on a second element, which alone is switched as the clothes dry.
    let second = dice.maybe(0.5, 0.3..0.6);
    // The heater is off while the drum reverses.
    let reversal_cycle = dice.minutes(1.5..7.0);
    let reversal_duty = 1.0 - dice.maybe(0.6, 5.0..40.0) / reversal_cycle;
    let thermostat_cycle = MINUTE * dice.skewed(2.0..12.0);
    let steady_share = dice.between(0.25..1.15);
    let usual = dice.between(1.3..3.3);

    Machine::used(usage, move |trace, dice| {
        let gentle = second > 0.0 && dice.chance(0.2);
        let heater = Load::resistive(watts * dice.about(0.025) * if gentle { 1.0 - second } else { 1.0 });
        let seconds = (3.6e6 * usual * dice.between(0.4..1.4) / heater.watts).min(150.0 * MINUTE);
        let steady = seconds * (steady_share * dice.about(0.25)).min(1.0);
        trace.pulse(steady, heater + drum.motor, reversal_cycle, reversal_duty);
        let base = if second > 0.0 && !gentle { 1.0 - second } else { 0.0 };
        for duty in [0.75, 0.55] {
            let start = trace.now();
            let half = 0.65 * (seconds - steady);
            trace.cycle(half, heater * (1.0 - base), thermostat_cycle, duty - 0.4 * base, 0.2, dice);
            trace.seek(start);
            trace.pulse(half, heater * base + drum.motor, reversal_cycle, reversal_duty);
        }
        drum.finish(trace, dice);
    })
}

/// The compressor draws more as the circuit warms up.
fn heat_pump(usage: Usage, dice: &mut Dice) -> Machine {
    let compressor = Load::motor(dice.between(250.0..800.0), dice.between(0.85..0.98));
    let drum = Drum::draw(dice.between(70.0..190.0), 0.8, dice);
    let cold_share = dice.between(0.5..0.8);
    let warm_up = dice.minutes(10.0..35.0);
    let booster = Load::resistive(dice.maybe(0.12, 500.0..1200.0));
    let reversal_cycle = dice.minutes(3.0..12.0);
    let reversal_duty = 1.0 - dice.maybe(0.7, 5.0..30.0) / reversal_cycle;
    // Some rest the compressor when the circuit gets too hot.
    let rests = dice.pick(&[0, 0, 0, 0, 1, 3]);
    let usual = dice.minutes(70.0..165.0);

    Machine::used(usage, move |trace, dice| {
        let seconds = usual * dice.between(0.5..1.35);
        let compressor = compressor * dice.about(0.06);
        trace.hold(dice.minutes(6.0..18.0), booster);
        trace.seek(dice.between(10.0..120.0));
        let spell = 0.12 * seconds;
        trace.settle(seconds - spell * f64::from(rests), compressor, cold_share - 1.0, warm_up);
        for _ in 0..rests {
            trace.wait(dice.minutes(2.0..5.0));
            trace.settle(spell * dice.about(0.4), compressor, -0.2, 2.0 * MINUTE);
        }
        let end = trace.now();
        trace.seek(0.0);
        // Wet clothes are heavier.
        for weight in [1.1, 1.0, 0.9] {
            trace.pulse(end / 3.0, drum.motor * weight, reversal_cycle * dice.about(0.05), reversal_duty);
        }
        drum.finish(trace, dice);
    })
}

/// A thermostat switches a 240 V element, or a gas burner whose igniter glows before each flame.
fn north_american(usage: Usage, dice: &mut Dice) -> Machine {
    let gas = dice.chance(0.2);
    let watts = if dice.chance(0.88) { dice.between(4300.0..5700.0) } else { dice.between(2600.0..4300.0) };
    let igniter = Load::resistive(dice.between(280.0..520.0));
    let glow = dice.between(12.0..45.0);
    let drum = Drum::draw(dice.between(190.0..360.0), 0.3, dice);
    let base = dice.maybe(0.3, 0.28..0.55);
    let cycle = MINUTE * dice.skewed(1.5..7.0);
    let first_share = dice.skewed(0.06..0.7);
    // With two elements, the first alone may be enough for the last of the run.
    let one_element = dice.maybe(0.6, 0.1..0.9);
    let usual = dice.minutes(35.0..65.0);

    Machine::used(usage, move |trace, dice| {
        let heater = Load::resistive(watts * dice.about(0.025));
        let seconds = usual * dice.between(0.55..1.35);
        let wet_duty = dice.between(0.55..0.85);
        let dry_duty = dice.between(0.18..0.45);
        let mut on = seconds * (first_share * dice.about(0.4));
        let alone = if gas || base == 0.0 { 0.0 } else { seconds * one_element * dice.between(0.3..1.0) };
        while trace.now() < seconds - alone {
            if gas {
                trace.hold(glow, igniter);
                trace.wait(on);
            } else {
                trace.settle(on, heater * (1.0 - base), 0.02, 15.0);
            }
            let duty = wet_duty + (dry_duty - wet_duty) * (trace.now() / seconds).min(1.0);
            trace.wait(cycle * (1.0 - duty) * dice.about(0.12));
            on = cycle * duty * dice.about(0.12);
        }
        trace.wait(alone);
        let end = trace.now();
        if !gas {
            trace.underlay(0.0, heater * base);
        }
        trace.seek(0.0);
        trace.hold(0.6, drum.motor * 4.0);
        trace.ramp(end - 0.6, drum.motor, 1.08, 0.96);
        drum.finish(trace, dice);
    })
}
