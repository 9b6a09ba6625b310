//! One pass through a replay on a thread of its own: for the timeline's marks, for the states that
//! make seeks short, and for the verdict.

use std::sync::mpsc::{self, Receiver, Sender};

use instep_os::task::{Background, give_way};
use instep_replay::{Error, Player, Replay, Verifier};
use instep_sim::{Game, GameSimulation, Seat, Tick};

use crate::window::view::{Chapter, seat_name};

/// Something that the timeline points out.
pub struct Mark {
    pub tick: Tick,
    pub kind: MarkKind,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MarkKind {
    Chapter,
    Joined,
    Left,
    Desync,
}

pub struct Survey<G: Game> {
    pub marks: Vec<Mark>,
    /// How far the pass has come.
    pub reached: Tick,
    /// A player that has passed every tick.
    pub player: Option<Player<G>>,
    pub verdict: Option<Result<(), String>>,
    findings: Receiver<Finding<G>>,
}

enum Finding<G: Game> {
    Mark(Mark),
    Reached(Tick),
    Player(Box<Player<G>>),
    Verdict(Result<(), String>),
}

impl<G: Game> Survey<G> {
    pub fn start(replay: Replay, chapter: Option<Chapter<G>>, names: Vec<String>) -> Self {
        let (found, findings) = mpsc::channel();
        let started = Background::spawn("survey", move || async move {
            if let Err(error) = survey(&replay, chapter, &names, &found).await {
                let _ = found.send(Finding::Verdict(Err(error.to_string())));
            }
        });
        let verdict = started.err().map(|error| Err(error.to_string()));
        Self { marks: Vec::new(), reached: Tick::ZERO, player: None, verdict, findings }
    }

    pub fn poll(&mut self) {
        while let Ok(finding) = self.findings.try_recv() {
            self.note(finding);
        }
    }

    #[cfg(test)]
    pub fn wait(&mut self) {
        while let Ok(finding) = self.findings.recv() {
            self.note(finding);
        }
    }

    fn note(&mut self, finding: Finding<G>) {
        match finding {
            Finding::Mark(mark) => self.marks.push(mark),
            Finding::Reached(tick) => self.reached = tick,
            Finding::Player(player) => self.player = Some(*player),
            Finding::Verdict(verdict) => self.verdict = Some(verdict),
        }
    }
}

async fn survey<G: Game>(
    replay: &Replay,
    chapter: Option<Chapter<G>>,
    names: &[String],
    found: &Sender<Finding<G>>,
) -> Result<(), Error> {
    let mark = |tick, kind, text| drop(found.send(Finding::Mark(Mark { tick, kind, text })));
    for tick in replay.info().recoveries {
        mark(tick, MarkKind::Desync, "Recovered from a desync".into());
    }
    let (mut player, mut events, mut current) = (replay.player::<G>()?, Vec::new(), None);
    loop {
        let now = chapter.and_then(|chapter| chapter(player.setup(), player.state()));
        if let Some(text) = now.as_ref().filter(|_| now != current) {
            mark(player.tick(), MarkKind::Chapter, text.clone());
        }
        current = now;
        let Some(frame) = player.step(&mut events)? else { break };
        let name = |seat: Seat| names.get(seat.index()).cloned().unwrap_or_else(|| seat_name(seat));
        let said = |seat: Seat, what| format!("{} {what}", name(seat));
        frame.left.iter().for_each(|seat| mark(frame.tick, MarkKind::Left, said(seat, "left")));
        frame
            .joined
            .iter()
            .for_each(|seat| mark(frame.tick, MarkKind::Joined, said(seat, "joined")));
        events.clear();
        give_way().await;
        // This is also how the thread learns that its replay has been closed.
        if frame.tick.0.is_multiple_of(1024) && found.send(Finding::Reached(frame.tick)).is_err() {
            return Ok(());
        }
    }
    if found.send(Finding::Player(Box::new(player))).is_ok() {
        let world = &mut GameSimulation::<G>::new();
        let mut verifier = Verifier::new(replay, world)?;
        while verifier.step(world)? {
            give_way().await;
        }
        let verification = verifier.finish(world);
        let verdict = if verification.ok() { Ok(()) } else { Err(verification.to_string()) };
        let _ = found.send(Finding::Verdict(verdict));
    }
    Ok(())
}
