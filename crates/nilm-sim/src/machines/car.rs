//! Charging an electric car.

use crate::calendar::{HOUR, MINUTE};
use crate::dice::Dice;
use crate::load::Load;
use crate::machine::Machine;
use crate::region::Region;
use crate::trace::Trace;
use crate::usage::{Usage, When};

/// Sockets and wall boxes in kilowatts, each as often as it is common.
const EUROPEAN: [f64; 16] = [2.3, 2.3, 2.9, 3.3, 3.5, 3.6, 3.7, 4.6, 5.8, 6.6, 7.2, 7.2, 7.4, 11.0, 11.0, 11.0];
const NORTH_AMERICAN: [f64; 14] = [1.4, 2.9, 3.1, 3.3, 3.8, 4.8, 5.8, 6.0, 6.6, 6.6, 7.2, 7.7, 9.6, 11.5];
const HOMECOMING: When = When::Around(&[(13.0, 2.5), (17.8, 1.3), (19.0, 1.8), (22.0, 1.5)]);

pub(super) fn ev_charger(region: Region, dice: &mut Dice) -> Machine {
    let rated = dice.pick(region.either(&EUROPEAN[..], &NORTH_AMERICAN[..]));
    let kilowatts = if dice.chance(0.03) {
        dice.between(13.0..region.either(22.0, 19.2))
    } else {
        rated * dice.between(0.92..1.04)
    };
    let usual_kilowatt_hours = dice.skewed(5.0..20.0) * (kilowatts / 3.6).sqrt();
    let soft_start = dice.skewed(3.0..120.0);
    // A charger that holds the battery's current draws more as the voltage rises.
    let rise = dice.maybe(0.4, 0.01..0.08);
    // The battery's cooling comes and goes.
    let unrest = dice.skewed(0.002..0.04);
    let taper = if dice.chance(0.8) { MINUTE * dice.skewed(4.0..80.0) } else { 0.0 };
    let stepped = dice.chance(0.25);
    let balances = dice.chance(0.2);
    let pauses = dice.chance(0.2);
    // Some cars stop for a moment now and then, to check the battery.
    let check_cycle = dice.minutes(4.0..30.0);
    let check_duty = 1.0 - dice.maybe(0.25, 5.0..40.0) / check_cycle;
    // Some wall boxes follow the tariff, the sun or the home's other loads.
    let modulation = dice.maybe(0.12, 0.1..0.4);
    let awake = Load::electronic(dice.maybe(0.3, 60.0..400.0));
    let when = if dice.chance(0.35) {
        When::Timer(dice.pick(&[21.0, 22.0, 23.0, 23.5, 0.0, 0.5, 1.0, 2.0]))
    } else {
        HOMECOMING
    };
    let usage = Usage::new(dice.skewed(0.3..1.0), when, 20.0);

    Machine::used(usage, move |trace, dice| {
        let turned_down = kilowatts > 3.0 && dice.chance(0.08);
        let share = if turned_down { dice.between(0.45..0.85) } else { dice.about(0.015) };
        let mut charger = Load::electronic(1000.0 * kilowatts * share);
        let kilowatt_hours = usual_kilowatt_hours * dice.skewed(0.25..2.2);
        let seconds = (3.6e6 * kilowatt_hours / charger.watts).clamp(15.0 * MINUTE, 14.0 * HOUR);
        trace.ramp(soft_start, charger, 0.1, 1.0 - rise);
        let mut done = 0.0;
        while done < 1.0 {
            let next = f64::min(done + dice.skewed(0.05..0.5), 1.0);
            let length = seconds * (next - done);
            if modulation > 0.0 {
                let mean = 1.0 - modulation;
                trace.wander(length, charger * mean, modulation / mean, 12.0 * MINUTE, dice);
            } else if check_duty < 1.0 {
                trace.pulse(length, charger * dice.about(unrest), check_cycle, check_duty);
            } else {
                let load = charger * dice.about(unrest);
                trace.ramp(length, load, 1.0 - rise * (1.0 - done), 1.0 - rise * (1.0 - next));
            }
            if pauses && next < 1.0 && dice.chance(0.35) {
                trace.hold(MINUTE * dice.skewed(0.5..40.0), awake);
            }
            // A warm plug or a second car cuts the current.
            if charger.watts > 4000.0 && dice.chance(0.03) {
                charger = charger * dice.between(0.5..0.85);
            }
            done = next;
        }
        // Only a charge that fills the battery tapers.
        if dice.chance(0.7) {
            taper_off(trace, taper * dice.about(0.2), charger, stepped, dice);
            if balances {
                trace.cycle(dice.minutes(10.0..30.0), charger * 0.35, 7.0 * MINUTE, 0.35, 0.3, dice);
            }
        }
        trace.hold(dice.minutes(1.0..15.0), awake);
    })
}

fn taper_off(trace: &mut Trace, seconds: f64, charger: Load, stepped: bool, dice: &mut Dice) {
    const STEPS: u32 = 5;
    let ratio = dice.between(0.08..0.4).powf(1.0 / f64::from(STEPS));
    let mut level = 1.0;
    for _ in 0..STEPS {
        let next = level * ratio;
        trace.ramp(seconds / f64::from(STEPS), charger, if stepped { next } else { level }, next);
        level = next;
    }
}
