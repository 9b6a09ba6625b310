//! Telling the game of a desync, with a report that is also saved.

use std::path::PathBuf;
use std::sync::Arc;

use instep_replay::RawReport;
use instep_sim::simulation::RawCheckpoint;
use instep_sim::{Seats, Simulation, Tick};

use crate::protocol::{Dispute, Evidence};
use crate::{Event, Raw};

#[derive(Default)]
pub struct Reports {
    /// Where they are saved.
    pub folder: Option<PathBuf>,
    pub count: u32,
}

impl Reports {
    /// A desync among the members, with the kept side's and the odd side's states.
    pub fn of_members(
        &mut self,
        world: &dyn Simulation,
        setup: Arc<[u8]>,
        dispute: Dispute,
        sides: Option<(Arc<Evidence>, Arc<Evidence>)>,
    ) -> Event<Raw> {
        let Dispute { tick, odd: seats, majority, .. } = dispute;
        let report = sides.map(|(kept, odd)| {
            let rebuilt = kept.rebuilt.as_ref().zip(odd.rebuilt.as_ref());
            let (kept, odd) = rebuilt.unwrap_or((&kept.real, &odd.real));
            RawReport::new(
                world,
                setup,
                tick,
                seats,
                majority,
                rebuilt.is_some(),
                kept.clone(),
                odd.clone(),
            )
        });
        self.event(world, tick, seats, report)
    }

    /// A desync between a source and its observer, with their states in that order.
    pub fn of_observer(
        &mut self,
        world: &dyn Simulation,
        setup: Arc<[u8]>,
        tick: Tick,
        sides: Option<(RawCheckpoint, RawCheckpoint)>,
    ) -> Event<Raw> {
        let report = sides.map(|(kept, odd)| {
            RawReport::new(world, setup, tick, Seats::NONE, true, true, kept, odd)
        });
        self.event(world, tick, Seats::NONE, report)
    }

    fn event(
        &mut self,
        world: &dyn Simulation,
        tick: Tick,
        seats: Seats,
        report: Option<RawReport>,
    ) -> Event<Raw> {
        self.count += 1;
        let save = |(report, folder): (&RawReport, &PathBuf)| {
            report.save_in(world, folder).map_err(|it| it.to_string())
        };
        let saved = report.as_ref().zip(self.folder.as_ref()).map(save);
        Event::Desync { tick, seats, report: report.map(Box::new), saved }
    }
}
