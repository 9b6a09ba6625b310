//! Checks that each press of a held control is played, and then released.

use std::time::Duration;

use instep_sim::simulation::RawFrame;
use instep_sim::{Seat, Tick};

/// How far a game may be behind its own inputs besides the delay, as after a hitch.
pub(super) const SLACK: Duration = Duration::from_secs(5);

/// The one press that a local player has under way.
#[derive(Default)]
pub(in crate::lab) struct Presses {
    press: Option<Press>,
    /// The control is still down.
    down: bool,
    /// The first tick of the player's seat, which it is told of in advance.
    pub(super) first_tick: Tick,
    pub(super) played: usize,
}

struct Press {
    seat: Seat,
    /// The next press would be mistaken for this one until the seat has been idle again.
    seen: bool,
    delay: u32,
    waited: u32,
}

impl Presses {
    pub fn is_idle(&self) -> bool {
        self.press.is_none() && !self.down
    }

    /// `down` says that the control is held until the press has been played.
    pub fn press(&mut self, seat: Seat, down: bool, delay: u32) {
        (self.press, self.down) = (Some(Press { seat, seen: false, delay, waited: 0 }), down);
    }

    /// Whether a control that is down is to be released now.
    pub fn take_release(&mut self) -> bool {
        let release = self.down && self.press.as_ref().is_none_or(|press| press.seen);
        self.down &= !release;
        release
    }

    /// A press is owed only while its player is seated and the match is not paused.
    pub(super) fn interrupt(&mut self) {
        self.press = None;
    }

    /// Follows a frame that the process has confirmed. `slack` is [`SLACK`] in ticks.
    pub(super) fn frame(
        &mut self,
        frame: &RawFrame,
        idle: &[u8],
        slack: u32,
    ) -> Result<(), String> {
        let Some(press) = &mut self.press else { return Ok(()) };
        let pressed = frame.inputs.get(press.seat.index()).is_some_and(|input| input != idle);
        let is_seated = frame.tick >= self.first_tick;
        press.waited += u32::from(is_seated && !(press.seen && self.down));
        if frame.paused || frame.left.contains(press.seat) || press.seen && !pressed {
            self.press = None;
        } else if pressed && !press.seen {
            (press.seen, press.waited) = (true, 0);
            self.played += 1;
        } else if press.waited > 2 * press.delay + slack + 4 {
            let what = if press.seen { "released" } else { "played" };
            return Err(format!("made a press that is not {what} by tick {}", frame.tick));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use instep_sim::Frame;

    use super::*;

    fn follow(pressed: impl Fn(u32) -> bool) -> Result<(), String> {
        let mut presses = Presses::default();
        presses.press(Seat(0), false, 3);
        let frame = |tick| Frame::new(Tick(tick), vec![vec![u8::from(pressed(tick))]]);
        (1..100).try_for_each(|tick| presses.frame(&frame(tick), &[0], 10))
    }

    #[test]
    fn a_press_that_is_lost_or_sticks_fails() {
        assert_eq!(follow(|tick| tick == 4), Ok(()));
        assert!(follow(|_| false).is_err_and(|why| why.contains("not played")));
        assert!(follow(|tick| tick >= 4).is_err_and(|why| why.contains("not released")));
    }
}
