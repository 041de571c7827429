//! Dishwashers. Every programme is a series of baths, some of them heated, and then the drying.

use super::programme::Programmes;
use crate::calendar::MINUTE;
use crate::dice::Dice;
use crate::load::Load;
use crate::machine::Machine;
use crate::region::Region;
use crate::trace::Trace;
use crate::usage::{Usage, When};

const AFTER_MEALS: When = When::Around(&[(8.5, 1.3), (13.5, 1.5), (19.5, 1.3), (20.5, 1.5), (22.5, 1.2)]);

#[derive(Clone, Copy)]
struct Dishwasher {
    heater: Load,
    pump: Load,
    drain: Load,
    /// The seconds that filling and draining take.
    fill: f64,
    empty: f64,
    /// A pump that feeds the baskets by turns draws this much more for one of them, over this cycle.
    alternation: (f64, f64),
}

pub(super) fn dishwasher(region: Region, dice: &mut Dice) -> Machine {
    let usage = Usage::new(dice.between(0.5..1.1), AFTER_MEALS, 5.0);
    match region {
        Region::Europe => european(usage, dice),
        Region::NorthAmerica => north_american(usage, dice),
    }
}

fn european(usage: Usage, dice: &mut Dice) -> Machine {
    let heater = if dice.chance(0.8) { dice.between(1650.0..2200.0) } else { dice.between(1100.0..2900.0) };
    let pump = dice.skewed(15.0..170.0);
    let pump = if pump < 55.0 { Load::electronic(pump) } else { Load::motor(pump, dice.between(0.75..0.98)) };
    let machine = Dishwasher::draw(heater, pump, Load::motor(dice.between(15.0..50.0), 0.5), dice);
    // A second, weaker heater dries out the zeolite, or warms the water in two stages.
    let weak_heater = Load::resistive(dice.maybe(0.1, 700.0..1450.0));
    let heated_dry = dice.chance(0.15);
    let fan = Load::motor(dice.maybe(0.35, 4.0..30.0), 0.6);
    let programmes = Programmes::draw(dice);

    Machine::used(usage, move |trace, dice| {
        let mut plan = programmes.choose(dice);
        let machine = machine.at_voltage(dice);
        // The seconds to put in one kilowatt-hour, which stretch when the tap water is cold or the load is full.
        let unit = 3.6e6 / heater * dice.about(0.15);
        let pace = plan.skewed(0.3..2.8) * dice.about(0.06);
        if plan.chance(0.7) {
            let heat = unit * plan.maybe(0.2, 0.1..0.35);
            machine.bath(trace, plan.minutes(1.0..4.0), heat, pace * plan.minutes(4.0..12.0), dice);
        }
        let start = machine.begin_bath(trace, plan.minutes(0.5..5.0));
        let mut heat = unit * plan.skewed(0.18..0.9);
        if weak_heater.watts > 0.0 {
            trace.hold(plan.minutes(10.0..25.0), weak_heater);
            heat *= 0.3;
        }
        if plan.chance(0.25) {
            // A rest at 40 degrees lets the enzymes work.
            machine.heat(trace, 0.6 * heat);
            trace.wait(plan.minutes(2.0..14.0));
            heat *= 0.4;
        }
        machine.heat(trace, heat);
        let wash = pace * plan.minutes(10.0..38.0);
        let top_up = if plan.chance(0.25) { machine.heater } else { Load::resistive(0.0) };
        trace.cycle(wash, top_up, plan.minutes(6.0..18.0), plan.between(0.08..0.25), 0.2, dice);
        machine.end_bath(trace, start, dice);
        for _ in 0..plan.pick(&[0, 1, 1, 1, 2]) {
            let heat = unit * plan.maybe(0.15, 0.08..0.35);
            machine.bath(trace, plan.minutes(1.0..3.0), heat, plan.minutes(2.0..8.0), dice);
        }
        machine.bath(trace, plan.minutes(0.5..4.0), unit * plan.between(0.15..0.72), plan.minutes(0.3..6.0), dice);
        if heated_dry {
            trace.cycle(plan.minutes(6.0..18.0), machine.heater, plan.minutes(2.0..9.0), 0.35, 0.1, dice);
        }
        trace.hold(pace * plan.minutes(6.0..30.0), fan + Load::electronic(2.0));
        trace.hold(0.5 * machine.empty, machine.drain);
    })
}

fn north_american(usage: Usage, dice: &mut Dice) -> Machine {
    let heater = if dice.chance(0.7) { dice.between(500.0..1000.0) } else { dice.between(1000.0..1400.0) };
    let pump = if dice.chance(0.7) { dice.skewed(140.0..500.0) } else { dice.skewed(50.0..150.0) };
    let pump = Load::motor(pump, dice.between(0.55..0.95));
    // Older machines drain by turning the wash pump backwards.
    let drain =
        if dice.chance(0.5) { pump * dice.between(0.6..1.0) } else { Load::motor(dice.between(25.0..70.0), 0.5) };
    let machine = Dishwasher::draw(heater, pump, drain, dice);
    // The element draws less in air than in water, or is run at half power.
    let dry_share = if dice.chance(0.6) { dice.between(0.9..1.0) } else { dice.between(0.5..0.85) };
    let dry_cycle = dice.maybe(0.4, 60.0..360.0);
    let always_heats = dice.chance(0.3);
    let programmes = Programmes::draw(dice);

    Machine::used(usage, move |trace, dice| {
        let mut plan = programmes.choose(dice);
        let machine = machine.at_voltage(dice);
        let pace = plan.between(0.7..1.35);
        let chill = dice.about(0.25);
        let short_bath = |trace: &mut Trace, plan: &mut Dice, dice: &mut Dice| {
            let seconds = pace * plan.minutes(3.0..8.0);
            let heated = if plan.chance(if always_heats { 0.7 } else { 0.1 }) { seconds } else { 0.0 };
            machine.bath(trace, 10.0, heated, seconds - heated, dice);
        };
        for _ in 0..plan.count(1..=3) {
            short_bath(trace, &mut plan, dice);
        }
        // A stronger heater is done sooner.
        let chill = chill * 800.0 / heater;
        let heat = chill * pace * plan.minutes(6.0..30.0);
        machine.bath(trace, plan.minutes(0.1..5.0), heat, pace * plan.maybe(0.7, 2.0..28.0) * MINUTE, dice);
        for _ in 0..plan.count(1..=2) {
            short_bath(trace, &mut plan, dice);
        }
        let heat = chill * pace * plan.maybe(0.85, 6.0..24.0) * MINUTE;
        machine.bath(trace, plan.minutes(0.1..4.0), heat, plan.minutes(0.5..6.0), dice);
        if plan.chance(0.75) {
            let element = machine.heater * dry_share;
            let seconds = plan.minutes(12.0..36.0);
            trace.wait(plan.minutes(0.2..5.0));
            if dry_cycle > 0.0 {
                trace.hold(0.25 * seconds, element);
                trace.pulse(0.75 * seconds, element, dry_cycle, plan.between(0.35..0.7));
            } else {
                trace.settle(seconds, element, 0.03, MINUTE);
            }
        }
    })
}

impl Dishwasher {
    fn draw(heater_watts: f64, pump: Load, drain: Load, dice: &mut Dice) -> Self {
        Self {
            heater: Load::resistive(heater_watts),
            pump,
            drain,
            fill: dice.between(45.0..130.0),
            empty: dice.between(30.0..110.0),
            alternation: (dice.maybe(0.25, 0.08..0.4), dice.skewed(60.0..360.0)),
        }
    }

    fn at_voltage(self, dice: &mut Dice) -> Self {
        let factor = dice.about(0.025);
        Self { heater: self.heater * factor, pump: self.pump * factor, ..self }
    }

    /// Pumps for `before` seconds, heats for `heat`, and pumps on for `after`.
    fn bath(&self, trace: &mut Trace, before: f64, heat: f64, after: f64, dice: &mut Dice) {
        let start = self.begin_bath(trace, before);
        self.heat(trace, heat);
        trace.wait(after);
        self.end_bath(trace, start, dice);
    }

    /// Fills the tub and pumps for `seconds`. Returns the time at which the pump started.
    fn begin_bath(&self, trace: &mut Trace, seconds: f64) -> f64 {
        trace.hold(self.fill, Load::motor(8.0, 0.6));
        let start = trace.now();
        trace.wait(seconds);
        start
    }

    fn heat(&self, trace: &mut Trace, seconds: f64) {
        trace.ramp(seconds, self.heater, 1.008, 0.992);
    }

    /// Lays the pump under everything since `start`, and drains.
    fn end_bath(&self, trace: &mut Trace, start: f64, dice: &mut Dice) {
        let seconds = trace.now() - start;
        let pump = self.pump * dice.about(0.05);
        trace.seek(start);
        trace.ramp(seconds, pump, 1.03, 0.97);
        trace.seek(start);
        trace.pulse(seconds, pump * self.alternation.0, self.alternation.1, 0.5);
        trace.wait(dice.between(2.0..20.0));
        trace.ramp(self.empty, self.drain, 1.1, 0.75);
    }
}
