use crate::region::Region;
use nilm_core::Kind;
use rand::{Rng, RngExt};

/// Each appliance that a random home may own, with the share of European and of North American homes that do.
const OWNERSHIP: [(Kind, f64, f64); 10] = [
    (Kind::Fridge, 1.0, 1.0),
    (Kind::Fridge, 0.5, 0.4),
    (Kind::Fridge, 0.15, 0.1),
    (Kind::Kettle, 0.85, 0.25),
    (Kind::Microwave, 0.75, 0.95),
    (Kind::Dishwasher, 0.65, 0.75),
    (Kind::WashingMachine, 0.95, 0.85),
    (Kind::TumbleDryer, 0.45, 0.8),
    (Kind::ElectricShower, 0.2, 0.0),
    (Kind::EvCharger, 0.2, 0.2),
];

/// Draws which of the [`Kind::TARGETS`] a home in this region owns. A kind comes once for each machine.
pub fn owned_appliances(region: Region, rng: &mut impl Rng) -> Vec<Kind> {
    let is_owned =
        |&(_, europe, north_america): &(Kind, f64, f64)| rng.random::<f64>() < region.either(europe, north_america);
    OWNERSHIP.into_iter().filter(is_owned).map(|(kind, ..)| kind).collect()
}
