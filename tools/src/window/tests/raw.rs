//! A simulation that is no `Game`.

use instep_sim::simulation::{Error, Step};
use instep_sim::{Identity, RawFrame, Simulation};

use super::live::{copy_ticket, start};
use super::*;
use crate::window::{RawScene, RawView};
use crate::{Program, RawTitle};

/// Adds up each seat's bytes, and ends once the second has 2.
#[derive(Default)]
struct Sums([u8; 2]);

impl Simulation for Sums {
    fn identity(&self) -> Identity {
        Identity::new("sums", 1)
    }

    fn step(&mut self, frame: &RawFrame, _: &mut Step<'_>) {
        for (sum, input) in self.0.iter_mut().zip(&frame.inputs) {
            *sum += input.iter().sum::<u8>();
        }
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        out.extend(self.0);
        Ok(())
    }

    fn import(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.0 = bytes.try_into().map_err(Error::new)?;
        Ok(())
    }

    fn outcome(&self) -> Option<String> {
        (self.0[1] == 2).then(|| "two".into())
    }
}

#[derive(Default)]
struct SumsView;

impl RawView for SumsView {
    type World = Sums;

    fn show(&mut self, ui: &mut Ui, world: &Sums, scene: &mut RawScene<'_>) {
        ui.label(format!("Sums {:?}", world.0));
        if ui.button("Add").clicked() {
            scene.send(vec![1]);
        }
    }
}

#[test]
fn any_simulation_is_hosted_joined_and_played_with_a_view_or_as_its_bytes() {
    let home = tempfile::tempdir().unwrap();
    let title = || RawTitle::new(Sums::default);
    let [plain, drawn] =
        [title(), title().view::<SumsView>()].map(|it| Program::new("test", "1").simulation(it));
    let (mut host, mut guest) =
        (start(&plain, "Ada", home.path()), start(&drawn, "Bo", home.path()));
    click(&mut host, "Host for friends");
    type_into(&mut guest, "Ticket", &copy_ticket(&mut host));
    click(&mut guest, "Join");
    // Each window plays its own world, so both must be drawn.
    assert!(comes_true(|| shows(&mut host, "Bo") & shows(&mut guest, "Ready")));
    [&mut host, &mut guest].into_iter().for_each(|window| click(window, "Ready"));
    let mut both_see = |guest: &mut Window<'_, _>, at_host: &str, at_guest: &str| {
        let both = || shows(&mut host, at_host) & shows(guest, at_guest);
        assert!(comes_true(both), "no {at_host:?} and {at_guest:?}");
    };
    both_see(&mut guest, "0000", "Sums [0, 0]");
    click(&mut guest, "Add");
    both_see(&mut guest, "0001", "Sums [0, 1]");
    click(&mut guest, "Add");
    both_see(&mut guest, "Two", "Two");
    both_see(&mut guest, "Play again", "Play again");
}
