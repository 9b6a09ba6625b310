//! Two replays side by side, and desync reports.

use instep_replay::{Error, Label, Mismatch, Parting, Report};

use super::*;

fn against_truth(other: Peer) -> Option<Parting> {
    Replay::from_bytes(recorded(600, HASHED)).unwrap().diff::<Walk>(&other.replay()).unwrap()
}

#[test]
fn equal_matches_do_not_differ_even_with_a_gap() {
    let mut joiner = Peer::in_memory(PLAIN);
    joiner.skip_to(truth(123)).play_to(600);
    assert_eq!(against_truth(joiner), None);
}

#[test]
fn the_first_differing_input_is_named() {
    let mut peer = Peer::in_memory(PLAIN);
    let mut frame = scripted(0, Tick(301));
    frame.inputs[1].push = 99;
    peer.play_to(300).runner.step(&frame, &mut Vec::new()).unwrap();
    peer.recorder.frame(&frame, peer.runner.checkpoint());
    let parting = against_truth(peer).unwrap();
    assert_eq!((parting.tick, parting.what), (Tick(301), Mismatch::Frame));
    let [difference] = &parting.differences[..] else { panic!("{parting:?}") };
    assert_eq!(difference.path, "inputs[1].push");
    assert_eq!(difference.right.to_string(), "99");
}

#[test]
fn the_first_differing_state_is_named() {
    let mut odd = truth(200);
    odd.state.places[1] += 1;
    let mut peer = Peer::in_memory(PLAIN);
    peer.play_to(200).restore(odd);
    let parting = against_truth(peer).unwrap();
    assert_eq!((parting.tick, parting.what), (Tick(200), Mismatch::State));
    assert_eq!(parting.differences[0].path, "places[1]");
}

#[test]
fn a_desync_that_does_not_recur_shows_in_the_recorded_hashes() {
    let mut peer = Peer::in_memory(HASHED);
    peer.runner.inject_desync(Some(Tick(77))).unwrap();
    peer.play_to(600);
    assert_eq!(against_truth(peer).unwrap().to_string(), "the recorded hashes differ at tick 77");
}

#[test]
fn a_shorter_replay_differs_where_it_ends() {
    let mut peer = Peer::in_memory(PLAIN);
    peer.play_to(599);
    let parting = against_truth(peer).unwrap();
    assert_eq!((parting.tick, parting.what), (Tick(599), Mismatch::Length));
}

pub fn report() -> Report<Walk> {
    let (mut kept, mut odd) = (truth(500), truth(500));
    (kept.state.places[1], odd.state.places[1]) = (340, 338);
    let (setup, seats) = (setup().into(), Seat(1).into());
    Report { setup, tick: Tick(500), seats, majority: true, reproduced: true, kept, odd }
}

pub const FINDING: &str = "tick 500, seat 1: places[1] is 338, the others have 340";

#[test]
fn a_report_repeats_its_finding_from_a_file_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().join("reports");
    let (path, second) = (report().save_in(&dir).unwrap(), report().save_in(&dir).unwrap());
    assert_ne!(path, second);
    assert_eq!(Report::<Walk>::open(&path).unwrap().to_string(), FINDING);
    assert_eq!(
        Label::of(&path),
        Ok(Label { game: "walk".into(), is_report: true, is_save: false })
    );
    assert_eq!(Replay::open(&path).unwrap_err(), Error::IsAReport);
    assert_eq!(Report::<Walk>::read(&recorded(1, PLAIN)[..]).unwrap_err(), Error::NotAReport);
}

#[test]
fn a_report_says_what_it_cannot_be_sure_of() {
    let line = Report { majority: false, reproduced: false, ..report() }.to_string();
    assert!(line.contains("no majority") && line.contains("did not recur"), "{line}");
}
