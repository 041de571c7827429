use crate::dice::Dice;
use crate::machine::Machine;
use crate::machines;
use crate::region::Region;
use crate::trace::Trace;
use crate::window::Window;
use nilm_core::Kind;
use rand::Rng;

/// One machine, with its ratings, its programmes and its household's habits fixed.
///
/// ```
/// use nilm_sim::{Device, Kind, Region};
/// use rand::SeedableRng;
///
/// let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
/// let dishwasher = Device::draw(Kind::Dishwasher, Region::NorthAmerica, &mut rng);
/// let wash = dishwasher.run(&mut rng);
/// println!("{:.2} kWh in {:.0?}", wash.kilowatt_hours(), wash.duration());
/// ```
#[derive(Clone, Debug)]
pub struct Device {
    kind: Kind,
    machine: Machine,
    seed: u64,
}

impl Device {
    /// Draws one of the machines of this kind that are in use in the region.
    pub fn draw(kind: Kind, region: Region, rng: &mut impl Rng) -> Self {
        let mut dice = Dice::new(rng.next_u64());
        Self { kind, machine: machines::draw(kind, region, &mut dice), seed: dice.seed() }
    }

    /// The same machine, used soon after runs of `leader` end, as a dryer is after a washing machine.
    ///
    /// This changes nothing if either machine runs by itself, as a fridge does.
    #[must_use]
    pub fn following(mut self, leader: &Self) -> Self {
        if let (Machine::Used(usage, _), Machine::Used(leading, _)) = (&mut self.machine, &leader.machine) {
            let seconds = leader.run(Dice::new(self.seed).rng()).seconds();
            *usage = usage.following(*leading, seconds);
            self.seed = leader.seed;
        }
        self
    }

    /// What sort of machine this is.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Draws one run, with its own programme and load. A fridge's run is one cycle of its compressor.
    pub fn run(&self, rng: &mut impl Rng) -> Trace {
        let mut dice = Dice::new(rng.next_u64());
        let mut trace = Trace::new();
        match &self.machine {
            Machine::Used(_, run) => run(&mut trace, &mut dice),
            Machine::Cycling(cycling, run) => run(&mut trace, cycling.any_slot(&mut dice), &mut dice),
        }
        trace
    }

    /// Adds what the machine does during the window, by the time of day and of year.
    ///
    /// A device has one history, so windows that overlap agree, whatever their periods.
    pub fn fill(&self, window: &mut Window) {
        match &self.machine {
            Machine::Used(usage, run) => usage.fill(self.seed, window, &**run),
            Machine::Cycling(cycling, run) => cycling.fill(self.seed, window, &**run),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_run_outlasts_the_time_that_a_window_looks_back() {
        let mut dice = Dice::new(0);
        for kind in Kind::ALL {
            for region in Region::ALL.repeat(2000) {
                let device = Device::draw(kind, region, dice.rng());
                if let Machine::Used(usage, _) = &device.machine {
                    let seconds = device.run(dice.rng()).seconds();
                    assert!(seconds <= usage.longest(), "{kind} in {region:?} ran for {seconds} s of {usage:?}");
                }
            }
        }
    }
}
