use crate::background::Background;
use crate::calendar::DAY;
use crate::device::Device;
use crate::dice::Dice;
use crate::meter::Meter;
use crate::ownership::owned_appliances;
use crate::region::Region;
use crate::solar::Solar;
use crate::window::{Window, check_period};
use nilm_core::Kind;
use nilm_core::{Error, Recording, Result, Time};
use std::time::Duration;

/// Monday, 4 March 2024, at midnight UTC.
const START: Time = Time::from_seconds(1_709_510_400);
const MAX_DAYS: u32 = 3660;
/// More than a year at 1 s.
const MAX_ROWS: usize = 40_000_000;
const MAX_APPLIANCES: usize = 64;
/// A meter looks this many cells ahead. Simulating them too keeps the last rows the same in a longer run.
const LOOK_AHEAD: usize = 2;

/// The parts that have a random stream of their own, so that changing one leaves the others as they are.
/// The appliances' streams count up from zero.
enum Stream {
    Ownership = -1,
    Background = -2,
    Solar = -3,
    Meter = -4,
}

/// A whole home: appliances with submeters, an unmetered [`Background`], solar panels and a meter.
///
/// The seed fixes the machines and their history. A longer run begins with the shorter one, and another
/// period shows the same events.
///
/// ```
/// use nilm_sim::{Home, Kind, Region};
/// use std::time::Duration;
///
/// let month = Home::new(3)
///     .region(Region::NorthAmerica)
///     .appliances([Kind::Fridge, Kind::TumbleDryer, Kind::EvCharger])
///     .solar(6000.0)
///     .days(30)
///     .period(Duration::from_secs(900))
///     .simulate()?;
/// assert_eq!(month.len(), 30 * 96);
/// # Ok::<(), nilm_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Home {
    seed: u64,
    days: u32,
    period: Duration,
    start: Time,
    region: Region,
    appliances: Vec<Kind>,
    solar_watts: f64,
    /// `None` stands for a meter that is drawn once the period is known.
    meter: Option<Meter>,
    reactive: bool,
    generation: bool,
}

impl Home {
    /// A European home with submeters on a fridge, a kettle, a dishwasher and a washing machine, read by an
    /// ideal meter every minute for a week from 4 March 2024.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            days: 7,
            period: Duration::from_secs(60),
            start: START,
            region: Region::Europe,
            appliances: vec![Kind::Fridge, Kind::Kettle, Kind::Dishwasher, Kind::WashingMachine],
            solar_watts: 0.0,
            meter: Some(Meter::default()),
            reactive: false,
            generation: false,
        }
    }

    /// Like [`new`](Self::new), but the seed also draws the region, the appliances, any solar panels and the meter.
    pub fn random(seed: u64) -> Self {
        let mut dice = Dice::stream(seed, Stream::Ownership as i64);
        let region = dice.pick(&Region::ALL);
        let appliances = owned_appliances(region, dice.rng());
        let solar_watts = if dice.chance(0.25) { Solar::draw(region, dice.rng()).peak_watts() } else { 0.0 };
        Self { region, appliances, solar_watts, meter: None, ..Self::new(seed) }
    }

    /// The length of the recording, from 1 to 3,660 days.
    pub fn days(self, days: u32) -> Self {
        Self { days, ..self }
    }

    /// The time between rows, from 1 s to 30 minutes.
    pub fn period(self, period: Duration) -> Self {
        Self { period, ..self }
    }

    /// The time of the first row. The home's clock is UTC, and its seasons are the northern hemisphere's.
    pub fn start(self, start: Time) -> Self {
        Self { start, ..self }
    }

    /// Where the home is.
    pub fn region(self, region: Region) -> Self {
        Self { region, ..self }
    }

    /// The machines that have submeters, up to 64. Those of one kind share a submeter, which has the kind's
    /// name, and the background then holds no other of that kind.
    pub fn appliances(self, kinds: impl IntoIterator<Item = Kind>) -> Self {
        Self { appliances: kinds.into_iter().collect(), ..self }
    }

    /// Solar panels with this rating, up to 100 kW. Zero takes them away.
    pub fn solar(self, peak_watts: f64) -> Self {
        Self { solar_watts: peak_watts, ..self }
    }

    /// The meter that reads the mains. Submeters are always ideal.
    pub fn meter(self, meter: Meter) -> Self {
        Self { meter: Some(meter), ..self }
    }

    /// Whether the recording has the mains' reactive power.
    pub fn reactive(self, reactive: bool) -> Self {
        Self { reactive, ..self }
    }

    /// Whether the recording has the panels' generation as a channel. By default it shows only in the mains.
    pub fn generation(self, generation: bool) -> Self {
        Self { generation, ..self }
    }

    /// Runs the home.
    ///
    /// # Errors
    /// [`Error::Setting`] if a setting is outside its range, or if there would be more than 40 million rows.
    pub fn simulate(&self) -> Result<Recording> {
        let rows = self.checked_rows()?;
        let mut meter_dice = self.dice(Stream::Meter);
        let meter = self.meter.unwrap_or_else(|| Meter::draw(self.period, meter_dice.rng()));
        meter.check()?;
        let solar = Solar::draw(self.region, self.dice(Stream::Solar).rng()).with_peak_watts(self.solar_watts)?;

        let mut mains = vec![0.0; rows + LOOK_AHEAD];
        let mut var = (self.reactive || meter.needs_reactive()).then(|| mains.clone());
        let mut channels = vec![];
        for (index, &kind) in self.appliances.iter().enumerate() {
            if !self.appliances[..index].contains(&kind) {
                let mut watts = vec![0.0; mains.len()];
                self.fill_kind(kind, &mut self.window(&mut watts, &mut var)?);
                for (total, own) in mains.iter_mut().zip(&watts) {
                    *total += own;
                }
                channels.push((kind.name(), watts));
            }
        }
        if self.generation {
            let mut watts = vec![0.0; mains.len()];
            solar.fill(&mut self.window(&mut watts, &mut None)?);
            channels.push(("generation", watts.into_iter().map(f32::abs).collect()));
        }

        let mut window = self.window(&mut mains, &mut var)?;
        for device in Background::draw(self.region, self.dice(Stream::Background).rng()).devices() {
            if !self.appliances.contains(&device.kind()) {
                device.fill(&mut window);
            }
        }
        if self.solar_watts > 0.0 {
            solar.fill(&mut window);
        }
        meter.apply(&mut window, meter_dice.rng())?;
        channels.extend(var.filter(|_| self.reactive).map(|var| ("mains_q", var)));

        mains.truncate(rows);
        let mut recording = Recording::regular(self.start, self.period, mains)?;
        for (name, mut values) in channels {
            values.truncate(rows);
            recording = recording.with_channel(name, values)?;
        }
        Ok(recording)
    }

    fn checked_rows(&self) -> Result<usize> {
        Error::check_setting("days", self.days, 1..=MAX_DAYS)?;
        check_period(self.period)?;
        Error::check_setting("appliances", self.appliances.len(), 0..=MAX_APPLIANCES)?;
        let seconds = f64::from(self.days) * DAY;
        Error::check_setting("start", self.start.seconds(), Time::MIN.seconds()..=Time::MAX.seconds() - seconds)?;
        let rows = (seconds / self.period.as_secs_f64()).ceil() as usize;
        if rows > MAX_ROWS {
            let cause = format!("{} days at {:?} are {rows} rows, and the limit is {MAX_ROWS}", self.days, self.period);
            return Err(Error::Setting { name: "days", cause });
        }
        Ok(rows)
    }

    fn dice(&self, stream: Stream) -> Dice {
        Dice::stream(self.seed, stream as i64)
    }

    fn window<'a>(&self, watts: &'a mut [f32], var: &'a mut Option<Vec<f32>>) -> Result<Window<'a>> {
        let window = Window::new(self.start, self.period, watts)?;
        match var {
            Some(var) => window.with_reactive(var),
            None => Ok(window),
        }
    }

    /// Adds every appliance of this kind.
    fn fill_kind(&self, kind: Kind, window: &mut Window) {
        let mut dice = Dice::stream(self.seed, kind as i64);
        for _ in self.appliances.iter().filter(|&&own| own == kind) {
            let mut device = Device::draw(kind, self.region, dice.rng());
            if kind == Kind::TumbleDryer {
                let mut washers = Dice::stream(self.seed, Kind::WashingMachine as i64);
                device = device.following(&Device::draw(Kind::WashingMachine, self.region, washers.rng()));
            }
            device.fill(window);
        }
    }
}
