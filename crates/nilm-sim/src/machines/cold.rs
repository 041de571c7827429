//! Fridges and freezers.

use crate::calendar::{HOUR, MINUTE};
use crate::cycling::{Cycling, Slot};
use crate::dice::Dice;
use crate::load::Load;
use crate::machine::Machine;
use crate::region::Region;
use crate::trace::Trace;

pub(super) fn fridge(region: Region, dice: &mut Dice) -> Machine {
    let inverter = dice.chance(0.2);
    let compressor = if inverter { Compressor::inverter(region, dice) } else { Compressor::fixed_speed(region, dice) };
    let cycle = MINUTE * dice.skewed(if inverter { 45.0..240.0 } else { region.either(28.0..210.0, 25.0..130.0) });
    let duty = if inverter {
        dice.between(0.5..0.92)
    } else if dice.chance(0.06) {
        // Worn, or too small for its cabinet.
        dice.between(0.6..0.95)
    } else {
        dice.between(region.either(0.2..0.55, 0.3..0.6))
    };
    let idle = Load::resistive(if dice.chance(region.either(0.4, 0.8)) { dice.skewed(0.5..16.0) } else { 0.0 });
    let lamp = Load::resistive(dice.maybe(0.6, region.either(2.0..28.0, 5.0..100.0)));
    let ice_maker = Load::resistive(dice.maybe(region.either(0.03, 0.45), 130.0..320.0));
    let frost_free = dice.chance(if inverter { 0.9 } else { region.either(0.3, 0.85) });
    let defroster = Load::resistive(dice.between(region.either(110.0..320.0, 330.0..750.0)));
    let defrost = dice.minutes(8.0..26.0);
    let recovery = dice.minutes(15.0..60.0);
    let cycling = Cycling {
        cycle,
        spread: dice.skewed(0.04..0.4),
        per_round: if frost_free { HOUR * dice.skewed(9.0..45.0) / cycle } else { 12.0 },
        extra: if frost_free { defrost + recovery } else { 0.0 },
    };

    Machine::cycling(cycling, move |trace, slot, dice| {
        // A warm kitchen and an open door both lengthen the run.
        let demand = 1.0 + 0.12 * slot.warmth + if is_awake(slot) { 0.05 } else { -0.08 };
        let rest_share = (1.0 - duty * demand * dice.about(0.5 * cycling.spread)).max(0.03);
        let mut rest = rest_share * slot.seconds.min(1.2 * cycle);
        let mut effort = dice.about(0.025) + 0.02 * slot.warmth;
        if frost_free && slot.opens_round {
            trace.settle(defrost * dice.about(0.25), defroster, 0.03, MINUTE);
            trace.wait(dice.minutes(1.0..7.0));
            rest = rest.min(0.6 * (slot.seconds - trace.now()));
            effort *= if inverter { 1.5 } else { 1.1 };
        }
        compressor.run(trace, slot.seconds - rest - trace.now(), effort, dice);
        trace.seek(slot.seconds);
        trace.underlay(0.0, idle);
        if is_awake(slot) {
            for _ in 0..dice.count(0..=(slot.seconds / (25.0 * MINUTE)) as u32) {
                trace.seek(dice.between(0.0..slot.seconds - MINUTE));
                trace.hold(dice.skewed(4.0..60.0), lamp);
            }
        }
        if dice.chance(slot.seconds / (3.0 * HOUR)) {
            trace.seek(dice.between(0.0..slot.seconds - 4.0 * MINUTE));
            trace.hold(dice.minutes(1.2..3.5), ice_maker);
        }
    })
}

fn is_awake(slot: Slot) -> bool {
    (6.5..22.5).contains(&slot.hour)
}

#[derive(Clone, Copy)]
struct Compressor {
    load: Load,
    /// The starting winding, and how long it is in circuit.
    inrush: (Load, f64),
    /// The extra draw while the pressures build up, and its length.
    surge: (f64, f64),
    /// The extra draw that fades as the evaporator cools, and its time constant.
    fade: (f64, f64),
    /// How far the draw changes within a run, as the speed steps or a valve turns to another compartment.
    steps: f64,
}

impl Compressor {
    fn fixed_speed(region: Region, dice: &mut Dice) -> Self {
        let ratings = if dice.chance(0.6) {
            region.either(60.0..125.0, 100.0..180.0)
        } else {
            region.either(38.0..190.0, 70.0..260.0)
        };
        let watts = dice.skewed(ratings);
        let run_capacitor = dice.chance(region.either(0.45, 0.8));
        let excess = dice.between(0.04..0.32);
        Self {
            load: Load::motor(watts, dice.between(if run_capacitor { 0.88..0.99 } else { 0.52..0.75 })),
            inrush: (Load::motor((watts * dice.between(6.0..14.0)).min(1700.0), 0.8), dice.skewed(0.1..2.0)),
            surge: (excess + dice.between(-0.15..0.22), dice.skewed(15.0..240.0)),
            fade: (excess, MINUTE * dice.skewed(3.0..45.0)),
            steps: dice.maybe(0.15, 0.05..0.25),
        }
    }

    fn inverter(region: Region, dice: &mut Dice) -> Self {
        let excess = dice.between(-0.1..0.3);
        Self {
            load: Load::electronic(dice.skewed(region.either(22.0..80.0, 45.0..130.0))),
            inrush: (Load::resistive(0.0), 0.0),
            surge: (dice.between(-0.5..0.9), dice.skewed(30.0..300.0)),
            fade: (excess, MINUTE * dice.skewed(3.0..20.0)),
            steps: dice.maybe(0.75, 0.1..0.45),
        }
    }

    fn run(&self, trace: &mut Trace, seconds: f64, effort: f64, dice: &mut Dice) {
        let end = trace.now() + seconds;
        let load = self.load * effort;
        trace.hold(self.inrush.1, self.inrush.0);
        trace.ramp(self.surge.1.min(0.3 * seconds), load, 1.0 + self.surge.0, 1.0 + self.fade.0);
        let steady = if self.steps > 0.0 { dice.between(0.25..1.0) } else { 1.0 };
        trace.settle(steady * (end - trace.now()), load, self.fade.0, self.fade.1);
        if self.steps > 0.0 {
            trace.wander(end - trace.now(), load, self.steps, 25.0 * MINUTE, dice);
        }
    }
}
