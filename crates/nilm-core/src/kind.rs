use crate::error::Result;
use crate::recording::Recording;
use std::fmt;

/// A sort of appliance. The [`TARGETS`](Self::TARGETS) come first, and then what they can be mistaken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A fridge, a freezer or a fridge-freezer.
    Fridge,
    /// An electric kettle.
    Kettle,
    /// A microwave oven.
    Microwave,
    /// A dishwasher.
    Dishwasher,
    /// A washing machine.
    WashingMachine,
    /// A vented, condenser, heat-pump or gas dryer.
    TumbleDryer,
    /// A shower that heats its water as it flows.
    ElectricShower,
    /// An electric car on charge.
    EvCharger,
    /// An oven, a grill or an air fryer.
    Oven,
    /// A hob, with up to three rings in use.
    Hob,
    /// A room heater with a thermostat, storage heaters, a sauna or a hot tub.
    Heater,
    /// A tank or a tankless water heater.
    WaterHeater,
    /// A clothes iron.
    Iron,
    /// A room or a central air conditioner.
    AirConditioner,
    /// A heat pump that warms the home.
    HeatPump,
    /// A toaster.
    Toaster,
    /// A filter or an espresso machine.
    CoffeeMachine,
    /// A hair dryer.
    HairDryer,
    /// A vacuum cleaner.
    VacuumCleaner,
    /// A well, sump, pool or central-heating pump.
    Pump,
    /// The blower of a warm-air furnace.
    FurnaceFan,
    /// A dehumidifier.
    Dehumidifier,
    /// All of a home's lamps.
    Lighting,
    /// A television, a computer or a games console.
    Electronics,
    /// What a home draws when nothing is in use.
    AlwaysOn,
    /// A made-up machine, which stands for every kind that is not modelled.
    Gadget,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 26] = [
        Self::Fridge,
        Self::Kettle,
        Self::Microwave,
        Self::Dishwasher,
        Self::WashingMachine,
        Self::TumbleDryer,
        Self::ElectricShower,
        Self::EvCharger,
        Self::Oven,
        Self::Hob,
        Self::Heater,
        Self::WaterHeater,
        Self::Iron,
        Self::AirConditioner,
        Self::HeatPump,
        Self::Toaster,
        Self::CoffeeMachine,
        Self::HairDryer,
        Self::VacuumCleaner,
        Self::Pump,
        Self::FurnaceFan,
        Self::Dehumidifier,
        Self::Lighting,
        Self::Electronics,
        Self::AlwaysOn,
        Self::Gadget,
    ];

    /// The kinds that a disaggregator is meant to find.
    pub const TARGETS: [Self; 8] = *Self::ALL.first_chunk().expect("the targets come first");

    /// The name in snake case, which is also that of the kind's submeter.
    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// The kind that a submeter's name stands for, in any of its usual spellings.
    ///
    /// Case, punctuation, digits and a leading "electric" are ignored.
    ///
    /// ```
    /// use nilm_core::Kind;
    ///
    /// assert_eq!(Kind::from_name("Dish washer"), Some(Kind::Dishwasher));
    /// assert_eq!(Kind::from_name("freezer_2"), Some(Kind::Fridge));
    /// assert_eq!(Kind::from_name("kettle_toaster"), None);
    /// ```
    pub fn from_name(name: &str) -> Option<Self> {
        let wanted = bare(name);
        Self::ALL.into_iter().find(|kind| kind.names().iter().any(|name| bare(name) == wanted))
    }

    /// The kind's own name, and then its other spellings.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Fridge => &[
                "fridge",
                "refrigerator",
                "freezer",
                "fridgefreezer",
                "fridgeandfreezer",
                "chestfreezer",
                "deepfreezer",
                "minifridge",
                "winecooler",
            ],
            Self::Kettle => &["kettle", "waterkettle", "teakettle"],
            Self::Microwave => &["microwave", "microwaveoven"],
            Self::Dishwasher => &["dishwasher"],
            Self::WashingMachine => &["washing_machine", "washer", "clotheswasher"],
            Self::TumbleDryer => &["tumble_dryer", "dryer", "drier", "tumbledrier", "clothesdryer", "laundrydryer"],
            Self::ElectricShower => &["electric_shower", "shower"],
            Self::EvCharger => {
                &["ev_charger", "ev", "evse", "car", "vehicle", "carcharger", "vehiclecharger", "evcharging", "wallbox"]
            }
            Self::Oven => &["oven", "grill", "airfryer"],
            Self::Hob => &["hob", "stove", "cooker", "cooktop", "range"],
            Self::Heater => &["heater", "spaceheater", "storageheater", "heat", "heating"],
            Self::WaterHeater => &["water_heater", "immersionheater", "hotwater"],
            Self::Iron => &["iron", "steamiron"],
            Self::AirConditioner => &["air_conditioner", "ac", "aircon", "airconditioning"],
            Self::HeatPump => &["heat_pump"],
            Self::Toaster => &["toaster"],
            Self::CoffeeMachine => &["coffee_machine", "coffeemaker", "espressomachine"],
            Self::HairDryer => &["hair_dryer", "hairdrier"],
            Self::VacuumCleaner => &["vacuum_cleaner", "vacuum"],
            Self::Pump => &["pump", "waterpump", "wellpump", "sumppump", "poolpump"],
            Self::FurnaceFan => &["furnace_fan", "furnace", "airhandler"],
            Self::Dehumidifier => &["dehumidifier"],
            Self::Lighting => &["lighting", "light", "lights", "lamp"],
            Self::Electronics => &["electronics", "television", "tv", "computer"],
            Self::AlwaysOn => &["always_on", "baseload", "standby"],
            Self::Gadget => &["gadget"],
        }
    }
}

impl Recording {
    /// Gives the submeters of each of these kinds the kind's name. Several of one kind are summed.
    ///
    /// ```
    /// use nilm_core::{Kind, Recording, Time};
    ///
    /// let house = Recording::regular(Time::default(), std::time::Duration::from_secs(60), vec![900.; 2])?
    ///     .with_submeter("fridge_freezer", vec![80., 0.])?
    ///     .with_submeter("Freezer 2", vec![60., 60.])?;
    /// assert_eq!(house.submeters_by_kind(Kind::TARGETS)?.submeter("fridge"), Some(&[140., 60.][..]));
    /// # Ok::<(), nilm_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Data`](crate::Error::Data) if a sum is too large to be a power reading.
    pub fn submeters_by_kind(&self, kinds: impl IntoIterator<Item = Kind>) -> Result<Self> {
        let mut grouped = self.clone();
        for kind in kinds {
            let (members, others): (Vec<_>, Vec<_>) =
                grouped.submeters().partition(|(name, _)| Kind::from_name(name) == Some(kind));
            if members.iter().all(|(name, _)| *name == kind.name()) {
                continue;
            }
            // A plug that never reported would leave the whole kind unknown.
            let reporting = members
                .iter()
                .map(|(_, watts)| watts.to_vec())
                .filter(|watts| watts.iter().any(|watts| !watts.is_nan()));
            let sum = reporting.reduce(|sum, watts| sum.iter().zip(watts).map(|(sum, watts)| sum + watts).collect());
            let rest = grouped.keep_submeters(others.iter().map(|(name, _)| name))?;
            grouped = rest.with_submeter(kind.name(), sum.unwrap_or_else(|| vec![f32::NAN; self.len()]))?;
        }
        Ok(grouped)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The letters that tell a name apart.
fn bare(name: &str) -> String {
    let letters = name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    letters.trim_start_matches("electric").to_owned()
}
