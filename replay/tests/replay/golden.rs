//! Files of format 1, which every later version must open. They are never written again.

use std::collections::BTreeSet;
use std::path::PathBuf;

use instep_replay::{Report, assert_replay_snapshot};

use super::*;

pub const FILES: [&str; 5] =
    ["compact.replay", "eventful.replay", "eventful-live.replay", "gap.replay", "finding.desync"];

pub fn path(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/format-1").join(name)
}

#[test]
fn each_holds_the_match_that_was_played() {
    let open = |name| Replay::open(path(name)).unwrap();
    assert_whole(&open("compact.replay"), 3000);
    // Heavy enough for the model's largest table.
    assert_whole(&open("long.replay"), 15_000);
    assert_whole(&open("eventful.replay"), 900);
    for name in ["eventful-live.replay", "gap.replay"] {
        let found = open(name).verify::<Walk>().unwrap();
        assert!(found.ok() && !found.complete, "{name}: {found}");
        assert_eq!(found.hash, truth(found.ticks.0).chain);
    }
    let report = Report::<Walk>::open(path("finding.desync")).unwrap();
    assert_eq!(report.to_string(), comparing::FINDING);
}

#[test]
fn between_them_they_have_every_kind_of_chunk_and_every_codec() {
    let chunks = FILES.map(|name| forge::split(&std::fs::read(path(name)).unwrap())).concat();
    let kinds: BTreeSet<_> = chunks.iter().map(|chunk| chunk.fields[0]).collect();
    assert_eq!(kinds, (1..=11).collect());
    let frames = chunks.iter().filter(|chunk| chunk.fields[0] == 4);
    assert_eq!(frames.map(|chunk| chunk.fields[1]).collect::<BTreeSet<_>>(), (0..=2).collect());
}

#[test]
fn one_call_makes_a_snapshot_test() {
    assert_replay_snapshot!(Walk, path("eventful.replay"));
}

#[test]
#[ignore = "shows how the files were made, and refuses to replace them"]
fn make_the_files() {
    let to = |name| Destination::new_file(path(name));
    let write = |name, bytes: Vec<u8>| {
        std::io::Write::write_all(&mut std::fs::File::create_new(path(name)).unwrap(), &bytes)
    };
    write("long.replay", recorded(15_000, PLAIN)).unwrap();
    write("compact.replay", recorded(3000, PLAIN)).unwrap();
    write("finding.desync", comparing::report().to_bytes().unwrap()).unwrap();

    let mut joiner = Peer::new(to("gap.replay"), PLAIN);
    joiner.play_to(70).skip_to(truth(300)).play_to(600);
    joiner.finish();

    let options = RecordOptions { tick_hashes: true, keyframe_every: Some(400) };
    let mut peer = Peer::resuming(truth(30), to("eventful.replay"), options);
    peer.play_to(150).go_back_to(truth(120)).play_to(200).skip_to(truth(700)).play_to(750);
    peer.fill_from(Peer::in_memory(HASHED).play_to(700));
    peer.runner.inject_desync(Some(Tick(760))).unwrap();
    peer.play_to(790).restore(truth(780)).play_to(900);
    write("eventful-live.replay", std::fs::read(path("eventful.replay")).unwrap()).unwrap();
    peer.finish();
}
