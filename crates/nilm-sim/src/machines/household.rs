//! Appliances that are held in the hand.

use crate::calendar::MINUTE;
use crate::dice::Dice;
use crate::load::Load;
use crate::machine::Machine;
use crate::region::Region;
use crate::usage::{Usage, When};

pub(super) fn iron(region: Region, dice: &mut Dice) -> Machine {
    let watts = dice.between(region.either(1100.0..2800.0, 1000.0..1700.0));
    let heat_up = dice.between(70_000.0..200_000.0) / watts;
    let cycle = dice.skewed(35.0..130.0);
    let usage = Usage::new(dice.skewed(0.1..0.6), When::DAYTIME, 1.6);

    Machine::used(usage, move |trace, dice| {
        let element = Load::resistive(watts * dice.about(0.025));
        trace.hold(heat_up * dice.about(0.2), element);
        for _ in 0..dice.count(1..=3) {
            trace.cycle(MINUTE * dice.skewed(3.0..28.0), element, cycle, dice.between(0.12..0.45), 0.5, dice);
        }
    })
}

pub(super) fn hair_dryer(region: Region, dice: &mut Dice) -> Machine {
    let watts = dice.between(region.either(1100.0..2200.0, 1200.0..1800.0));
    let usage = Usage::new(dice.skewed(0.2..1.3), When::BATHROOM, 0.5);

    Machine::used(usage, move |trace, dice| {
        for _ in 0..dice.count(1..=4) {
            let setting = dice.pick(&[1.0, 1.0, 1.0, 0.7, 0.55, 0.3]);
            trace.wander(dice.skewed(20.0..300.0), Load::motor(watts * setting, 0.995), 0.015, 40.0, dice);
            trace.wait(dice.maybe(0.7, 3.0..70.0));
        }
    })
}

pub(super) fn vacuum_cleaner(region: Region, dice: &mut Dice) -> Machine {
    let motor = Load::motor(dice.between(region.either(550.0..2000.0, 700.0..1440.0)), dice.between(0.9..0.98));
    let usage = Usage::new(dice.skewed(0.15..0.7), When::DAYTIME, 1.4);

    Machine::used(usage, move |trace, dice| {
        for _ in 0..dice.count(1..=5) {
            trace.hold(0.5, motor * 1.8);
            // A blocked nozzle moves less air, and so draws less.
            trace.wander(MINUTE * dice.skewed(0.7..11.0), motor * dice.about(0.04), 0.07, 30.0, dice);
            trace.wait(dice.skewed(8.0..240.0));
        }
    })
}
