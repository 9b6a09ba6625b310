//! Files made to hurt: their checksums hold, and what they say does not.

use instep_replay::Error;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::forge::{self, Chunk};
use super::*;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// The header, the setup, the first hash, the frames, the shape and the end of a short match.
fn parts() -> Vec<Chunk> {
    forge::split(&recorded(100, PLAIN))
}

/// Why `file` is refused. That must take less than a mebibyte.
#[track_caller]
fn refusal(file: Vec<u8>) -> String {
    let mut result = None;
    let used = allocation_counter::measure(|| {
        result = Some(Replay::from_bytes(file).and_then(|replay| replay.verify::<Walk>()));
    });
    assert!(used.bytes_max < 1 << 20, "{used:?}");
    result.unwrap().unwrap_err().to_string()
}

/// The same for the short match with one chunk replaced.
#[track_caller]
fn refusal_of(chunk: usize, codec: u8, body: &[&[u8]]) -> String {
    let mut parts = parts();
    (parts[chunk].fields[1], parts[chunk].body) = (codec, body.concat());
    refusal(forge::join(&parts))
}

#[test]
fn huge_claims_are_refused_by_the_name_of_the_limit() {
    let huge = u32::MAX.to_le_bytes();
    assert!(refusal_of(1, 1, &[&huge]).contains("over the limit of 256 MiB"));
    assert!(refusal_of(3, 1, &[&huge]).contains("over the limit of 4 MiB"));
    assert!(refusal_of(3, 2, &[&huge]).contains("over the limit of 4 MiB"));
    assert!(refusal_of(3, 0, &[&[100, 0xff, 0xff, 0x7f]]).contains("over the limit of 64 KiB"));

    let mut head = [&[2; 9][..], &huge, &[0; 4]].concat();
    head.extend(crc32fast::hash(&head).to_le_bytes());
    assert!(refusal([forge::join(&parts()[..1]), head].concat()).contains("limit of 256 MiB"));

    let mut parts = parts();
    parts.last_mut().unwrap().fields[5..].copy_from_slice(&(24 * 3600 * 60 + 1u32).to_le_bytes());
    assert!(refusal(forge::join(&parts)).contains("over the limit of 24 hours"));
    // The tick rate follows the format, the name and the two versions.
    parts[0].body[22..26].copy_from_slice(&huge);
    assert!(refusal(forge::join(&parts)).contains("over the limit of 24 hours"));
    *parts[0].body.last_mut().unwrap() = 17;
    assert!(refusal(forge::join(&parts)).contains("over the limit of 16 players"));
}

#[test]
fn what_expands_without_end_is_refused() {
    let bomb = zstd::bulk::compress(&vec![0; 64 << 20], 1).unwrap();
    let honest = refusal_of(1, 1, &[&(64u32 << 20).to_le_bytes(), &bomb]);
    assert!(honest.contains("over the limit of 1024 times"), "{honest}");
    assert!(refusal_of(1, 1, &[&9000u32.to_le_bytes(), &bomb]).contains("does not unpack"));
    assert!(refusal_of(3, 2, &[&3000u32.to_le_bytes()]).contains("do not decode"));
}

#[test]
fn endless_nesting_and_lists_are_refused() {
    // A map with an unknown key, whose value is lists within lists.
    assert!(refusal_of(1, 0, &[b"\xa1\x61x", &[0x81; 100_000]]).contains("limit of 128"));
    assert!(refusal_of(1, 0, &[b"\xa1\x64name\x7b", &[0x7f; 8]]).contains("the setup"));
    let control = [100, 5, 0, 0, 0, 0, 0];
    let endless_shout = [&[100, 9, 0][..], &[0x7f; 8]].concat();
    let refused = refusal_of(3, 0, &[&control, &endless_shout, &endless_shout]);
    assert!(refused.contains("the input of seat 0 at tick 1"), "{refused}");
}

#[test]
fn a_later_format_is_named_and_an_optional_chunk_is_passed_over() {
    let mut parts = parts();
    parts.insert(3, Chunk { fields: [200; 9], body: vec![1, 2, 3] });
    assert_whole(&Replay::from_bytes(forge::join(&parts)).unwrap(), 100);
    parts[0].body[0] = 3;
    assert_eq!(Replay::from_bytes(forge::join(&parts)).unwrap_err(), Error::NewerFormat(3));
}

#[test]
fn text_from_a_file_cannot_drive_a_terminal() {
    let saved = Peer::in_memory(PLAIN).recorder.finish(Some("won\x1b[2J")).unwrap();
    assert_eq!(saved.open().unwrap().info().outcome.unwrap(), "won\u{fffd}[2J");
}

#[test]
fn a_bad_excerpt_changes_nothing() {
    let (mut donor, mut joiner) = (Peer::in_memory(PLAIN), Peer::in_memory(PLAIN));
    let too_late = donor.play_to(300).recorder.excerpt(Tick(2)..Tick(301)).unwrap();
    let good = donor.recorder.excerpt(Tick(1)..Tick(301)).unwrap();
    let (mut no_inputs, end) = (parts()[3].clone(), parts().last().unwrap().bytes());
    (no_inputs.fields[1], no_inputs.body) = (0, vec![100, 5, 0, 0, 0, 0, 0, 100, 0, 100, 0]);
    joiner.skip_to(truth(300));
    let with_end = [&good[..], &end].concat();
    for bad in [&too_late[..], &good[..good.len() - 1], &no_inputs.bytes(), &end, &with_end, &[]] {
        assert!(joiner.recorder.backfill(bad).is_err());
        assert_eq!(joiner.recorder.missing(), Some(Tick(1)..Tick(301)));
    }
    joiner.fill_from(&mut donor);
    assert_whole(&joiner.replay(), 300);
}

fn mutate(chunks: &mut Vec<Chunk>, (how, chunk, place, byte): (u8, Index, Index, u8)) {
    let (at, other) = (chunk.index(chunks.len()), place.index(chunks.len()));
    let Chunk { fields, body } = &mut chunks[at];
    let in_body = place.index(body.len() + 1);
    match how {
        0 => fields[place.index(9)] = byte,
        1 => fields[place.index(7)] ^= 1 << (byte % 8),
        2 => fields[0] = byte % 12,
        3 => body.truncate(in_body),
        4 => body.insert(in_body, byte),
        5 => chunks.swap(at, other),
        6 => chunks.insert(other, chunks[at].clone()),
        7 if chunks.len() > 1 => drop(chunks.remove(at)),
        _ => chunks[at].body.iter_mut().skip(in_body).take(1).for_each(|old| *old ^= byte),
    }
}

#[test]
#[ignore = "slow: `.ci/run slow` runs it"]
fn slow_no_mutation_of_a_golden_file_makes_the_reader_panic() {
    let files = golden::FILES.map(|name| forge::split(&std::fs::read(golden::path(name)).unwrap()));
    let mutations =
        prop::collection::vec((0..11u8, any::<Index>(), any::<Index>(), any::<u8>()), 1..4);
    let played = std::cell::Cell::new(0);
    let mut runner = proptest::test_runner::TestRunner::new(seeded(2500));
    let result = runner.run(&(0..files.len(), mutations), |(file, mutations)| {
        let mut chunks = files[file].clone();
        mutations.into_iter().for_each(|mutation| mutate(&mut chunks, mutation));
        played.set(played.get() + u32::from(forge::exercise(&forge::join(&chunks))));
        Ok(())
    });
    result.unwrap();
    assert!(played.get() > 200, "only {} got as far as playing", played.get());
}
