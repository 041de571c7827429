use crate::device::Device;
use crate::dice::Dice;
use crate::region::Region;
use crate::window::Window;
use nilm_core::Kind;
use rand::Rng;

/// Each device that a background may hold, with the share of European and of North American homes that do.
const OWNERSHIP: [(Kind, f64, f64); 21] = [
    (Kind::AlwaysOn, 1.0, 1.0),
    (Kind::Lighting, 1.0, 1.0),
    (Kind::Electronics, 1.0, 1.0),
    (Kind::Electronics, 0.6, 0.7),
    (Kind::Oven, 0.85, 0.7),
    (Kind::Hob, 0.6, 0.6),
    (Kind::Heater, 0.25, 0.25),
    (Kind::WaterHeater, 0.25, 0.35),
    (Kind::Iron, 0.7, 0.4),
    (Kind::AirConditioner, 0.15, 0.65),
    (Kind::HeatPump, 0.12, 0.15),
    (Kind::Toaster, 0.7, 0.7),
    (Kind::CoffeeMachine, 0.55, 0.7),
    (Kind::HairDryer, 0.6, 0.6),
    (Kind::VacuumCleaner, 0.85, 0.85),
    (Kind::Pump, 0.5, 0.35),
    (Kind::FurnaceFan, 0.02, 0.6),
    (Kind::Dehumidifier, 0.08, 0.2),
    (Kind::Gadget, 0.9, 0.9),
    (Kind::Gadget, 0.6, 0.6),
    (Kind::Gadget, 0.3, 0.3),
];

/// Everything in a home but the [`Kind::TARGETS`]: the always-on load, lamps, electronics and look-alikes.
#[derive(Clone, Debug)]
pub struct Background {
    devices: Vec<Device>,
}

impl Background {
    /// Draws which machines a home in this region owns, and each of them.
    pub fn draw(region: Region, rng: &mut impl Rng) -> Self {
        let mut dice = Dice::new(rng.next_u64());
        let mut devices = Vec::with_capacity(OWNERSHIP.len());
        for (kind, europe, north_america) in OWNERSHIP {
            if dice.chance(region.either(europe, north_america)) {
                devices.push(Device::draw(kind, region, dice.rng()));
            }
        }
        Self { devices }
    }

    /// The machines that it holds.
    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// Adds what all of its machines do during the window.
    pub fn fill(&self, window: &mut Window) {
        for device in &self.devices {
            device.fill(window);
        }
    }
}
