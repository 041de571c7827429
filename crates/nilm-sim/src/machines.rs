//! The models. Each function draws what is fixed for one machine, and its closure draws what changes from run to run.

mod base;
mod car;
mod climate;
mod cold;
mod cooking;
mod dishwasher;
mod dryer;
mod household;
mod kitchen;
mod programme;
mod washer;
mod water;

use crate::dice::Dice;
use crate::machine::Machine;
use crate::region::Region;
use nilm_core::Kind;

pub(crate) fn draw(kind: Kind, region: Region, dice: &mut Dice) -> Machine {
    match kind {
        Kind::Fridge => cold::fridge(region, dice),
        Kind::Kettle => kitchen::kettle(region, dice),
        Kind::Microwave => kitchen::microwave(region, dice),
        Kind::Dishwasher => dishwasher::dishwasher(region, dice),
        Kind::WashingMachine => washer::washing_machine(region, dice),
        Kind::TumbleDryer => dryer::tumble_dryer(region, dice),
        Kind::ElectricShower => water::electric_shower(dice),
        Kind::EvCharger => car::ev_charger(region, dice),
        Kind::Oven => cooking::oven(region, dice),
        Kind::Hob => cooking::hob(region, dice),
        Kind::Heater => climate::heater(region, dice),
        Kind::WaterHeater => water::water_heater(region, dice),
        Kind::Iron => household::iron(region, dice),
        Kind::AirConditioner => climate::air_conditioner(region, dice),
        Kind::HeatPump => climate::heat_pump(region, dice),
        Kind::Toaster => kitchen::toaster(region, dice),
        Kind::CoffeeMachine => kitchen::coffee_machine(region, dice),
        Kind::HairDryer => household::hair_dryer(region, dice),
        Kind::VacuumCleaner => household::vacuum_cleaner(region, dice),
        Kind::Pump => water::pump(region, dice),
        Kind::FurnaceFan => climate::furnace_fan(region, dice),
        Kind::Dehumidifier => climate::dehumidifier(dice),
        Kind::Lighting => base::lighting(region, dice),
        Kind::Electronics => base::electronics(dice),
        Kind::AlwaysOn => base::always_on(region, dice),
        // A gadget stands for every kind that has no model.
        _ => base::gadget(dice),
    }
}
