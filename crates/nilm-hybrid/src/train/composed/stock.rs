//! The real homes and appliances that crops are made of.

use super::real_home::RealHome;
use super::specimen::Specimen;
use crate::train::prepare::without_standby;
use crate::train::traces::ApplianceTrace;
use nilm_core::{Kind, Recording, Result};
use nilm_window::resample;
use std::time::Duration;

/// Homes are kept at this many readings to a cell, so that a crop can begin between two cells.
const READINGS_PER_CELL: u32 = 4;

pub(super) struct Stock {
    /// The names of the appliances that the network is to find.
    pub sought: Vec<String>,
    /// The kind that each name stands for, if any. Every machine of every crop is looked up here.
    kinds: Vec<Option<Kind>>,
    /// Whether each of those stands for a whole kind, simulated machines included.
    pub seeks_kinds: bool,
    /// The real machines for each.
    pub specimens: Vec<Vec<Specimen>>,
    /// Real machines that are not sought.
    pub look_alikes: Vec<Specimen>,
    pub homes: Vec<RealHome>,
}

impl Stock {
    /// For finding the [`Kind::TARGETS`], in crops whose period is `finest` or more.
    pub fn of_kinds(homes: &[Recording], traces: &[ApplianceTrace], finest: Duration) -> Result<Self> {
        let mut stock = Self::empty(Kind::TARGETS.map(|kind| kind.name().into()).into(), true);
        for home in homes {
            // A submeter of no known kind, such as `sockets`, may hold a sought one.
            let known = home.submeters().map(|(name, _)| name).filter(|name| Kind::from_name(name).is_some());
            stock.add_traces(&ApplianceTrace::of_submeters(&home.keep_submeters(known)?)?)?;
            stock.add_home(&home.submeters_by_kind(Kind::TARGETS)?, finest)?;
        }
        stock.add_traces(traces)?;
        Ok(stock)
    }

    /// For finding the very appliances that were recorded.
    pub fn of_names(
        names: Vec<String>,
        homes: &[Recording],
        traces: &[ApplianceTrace],
        period: Duration,
    ) -> Result<Self> {
        let mut stock = Self::empty(names, false);
        for home in homes {
            stock.add_traces(&ApplianceTrace::of_submeters(home)?)?;
            stock.add_home(home, period)?;
        }
        stock.add_traces(traces)?;
        Ok(stock)
    }

    fn empty(sought: Vec<String>, seeks_kinds: bool) -> Self {
        let specimens = sought.iter().map(|_| vec![]).collect();
        let kinds = sought.iter().map(|name| Kind::from_name(name)).collect();
        Self { sought, kinds, seeks_kinds, specimens, look_alikes: vec![], homes: vec![] }
    }

    /// The place of the sought appliance that is of this kind.
    pub fn place_of(&self, kind: Kind) -> Option<usize> {
        self.kinds.iter().position(|&own| own == Some(kind))
    }

    fn add_home(&mut self, home: &Recording, period: Duration) -> Result<()> {
        let home = without_standby(&resample(home, home.period().max(period / READINGS_PER_CELL))?)?;
        self.homes.extend(RealHome::new(&home, &self.sought));
        Ok(())
    }

    fn add_traces(&mut self, traces: &[ApplianceTrace]) -> Result<()> {
        for trace in traces {
            let place = if self.seeks_kinds {
                Kind::from_name(trace.appliance()).and_then(|kind| self.place_of(kind))
            } else {
                self.sought.iter().position(|name| name == trace.appliance())
            };
            let pool = place.map_or(&mut self.look_alikes, |place| &mut self.specimens[place]);
            pool.extend(Specimen::new(trace.appliance(), trace.recording())?);
        }
        Ok(())
    }
}
