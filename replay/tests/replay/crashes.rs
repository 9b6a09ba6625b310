//! Kills, cuts, flipped bits, full disks, and files that were there first.

use std::fs;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use instep_replay::Error;

use super::*;

/// The file of a match of 300 ticks as a kill would leave it, and as it is kept.
fn live_and_compact() -> [Vec<u8>; 2] {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.replay");
    let options = RecordOptions { keyframe_every: Some(200), ..PLAIN };
    let mut peer = Peer::new(Destination::new_file(&path), options);
    peer.play_to(300);
    let files = [fs::read(&path).unwrap(), bytes_of(peer.finish())];
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    files
}

#[test]
fn a_kill_loses_about_a_second_at_most() {
    let [live, _] = live_and_compact();
    let found = Replay::from_bytes(live).unwrap().verify::<Walk>().unwrap();
    assert!(found.ok() && !found.complete && found.to_string().contains("unfinished"));
    assert_eq!((found.ticks, found.hash), (Tick(256), truth(256).chain));
}

#[test]
fn a_panic_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.replay");
    Peer::new(Destination::new_file(&path), PLAIN).play_to(301);
    assert_eq!(Replay::open(&path).unwrap().verify::<Walk>().unwrap().hash, truth(301).chain);
}

#[test]
fn cut_at_any_byte_every_whole_chunk_plays() {
    for file in live_and_compact() {
        // The last tick that is whole at each length, by the layout in the specification.
        let mut whole = vec![None; forge::MAGIC.len()];
        let mut last = None;
        for chunk in forge::split(&file) {
            whole.extend(std::iter::repeat_n(last, chunk.bytes().len()));
            let frames = u32::from(u16::from_le_bytes([chunk.fields[3], chunk.fields[4]]));
            last = if chunk.fields[0] == 1 { None } else { Some(last.unwrap_or(0) + frames) };
        }
        for (len, last) in whole.into_iter().enumerate() {
            match (Replay::from_bytes(&file[..len]), last) {
                (Err(Error::Damaged(_)), None) => {}
                (Ok(replay), Some(last)) => {
                    let found = replay.verify::<Walk>().unwrap();
                    assert!(found.ok() && !found.complete, "cut at {len}: {found}");
                    assert_eq!(found.ticks, Tick(last), "cut at {len}");
                }
                other => panic!("cut at {len}: {other:?}"),
            }
        }
    }
}

#[test]
fn any_flipped_bit_is_reported_as_damage() {
    for mut file in live_and_compact() {
        for bit in 0..file.len() * 8 {
            file[bit / 8] ^= 1 << (bit % 8);
            let error = Replay::from_bytes(&file[..]).expect_err("a flipped bit went unnoticed");
            assert!(error.to_string().contains("damaged"), "bit {bit}: {error}");
            file[bit / 8] ^= 1 << (bit % 8);
        }
    }
}

#[test]
fn zeros_left_by_a_power_cut_count_as_a_cut() {
    let [mut live, _] = live_and_compact();
    live.extend([0; 4096]);
    assert_eq!(Replay::from_bytes(&live[..]).unwrap().info().ticks, Tick(256));
    live.push(1);
    assert!(matches!(Replay::from_bytes(live), Err(Error::Damaged(_))));
}

#[test]
fn a_power_cut_may_zero_a_chunk_from_any_sector_on() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.replay");
    Peer::new(Destination::new_file(&path), HASHED).play_to(6000);
    let live = fs::read(&path).unwrap();
    for sector in (512..live.len() - 16).step_by(512) {
        let mut zeroed = live[..sector].to_vec();
        zeroed.resize(live.len(), 0);
        // The chunk's own bytes may go on with zeros.
        let intact = live.iter().zip(&zeroed).take_while(|(a, b)| a == b).count();
        let lost = &live[intact..(intact + 64).min(live.len())];
        let expected = Replay::from_bytes(&live[..intact]).unwrap().info().ticks;
        let found = Replay::from_bytes(&zeroed[..]).map(|replay| replay.info().ticks);
        assert_eq!(found, Ok(expected), "from {sector}, losing {lost:?}");
        zeroed.push(1);
        assert!(matches!(Replay::from_bytes(zeroed), Err(Error::Damaged(_))), "from {sector}");
    }
}

#[test]
fn a_flipped_bit_is_damage_in_a_chunk_that_ends_in_zeros_of_its_own() {
    let mut chunks = forge::split(&recorded(9, PLAIN));
    let mut body = vec![0; 1200];
    body[600] = 1;
    *chunks.last_mut().unwrap() = forge::Chunk { fields: [200; 9], body };
    let mut file = forge::join(&chunks);
    assert!(!Replay::from_bytes(&file[..]).unwrap().info().finished);
    for bit in forge::MAGIC.len() * 8..file.len() * 8 {
        file[bit / 8] ^= 1 << (bit % 8);
        assert!(matches!(Replay::from_bytes(&file[..]), Err(Error::Damaged(_))), "bit {bit}");
        file[bit / 8] ^= 1 << (bit % 8);
    }
}

#[test]
fn a_file_has_one_recorder_at_a_time() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.replay");
    let to = || Destination::File { path: path.clone(), overwrite: true };
    let mut first = Peer::new(to(), PLAIN);
    first.play_to(100);
    let second = Recorder::<Walk>::new(to(), PLAIN, &setup(), &START, None);
    assert_eq!(second.map(drop), Err(Error::InUse(path.clone())));
    let other = Replay::from_bytes(recorded(9, PLAIN)).unwrap();
    assert_eq!(other.rewrite::<Walk>(to(), PLAIN), Err(Error::InUse(path.clone())));
    assert_whole(&first.replay(), 100);
}

struct Disk {
    bytes: Cursor<Vec<u8>>,
    room: u64,
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.room.saturating_sub(self.bytes.position()) as usize {
            0 => Err(io::ErrorKind::StorageFull.into()),
            room => self.bytes.write(&bytes[..room.min(bytes.len())]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Disk {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(bytes)
    }
}

impl Seek for Disk {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.bytes.seek(to)
    }
}

#[test]
fn a_full_disk_is_reported_once_and_loses_nothing() {
    let disk = Arc::new(Mutex::new(Disk { bytes: Cursor::default(), room: 2000 }));
    let on_disk = || {
        let bytes = disk.lock().unwrap().bytes.get_ref().clone();
        Replay::from_bytes(bytes).unwrap().verify::<Walk>().unwrap()
    };
    let mut peer = Peer::new(Destination::Custom(disk.clone()), PLAIN);
    let error = peer.play_to(2048).recorder.take_error();
    assert!(matches!(error, Some(Error::Io { kind: io::ErrorKind::StorageFull, .. })));
    assert!(on_disk().ok() && (64..2048).contains(&on_disk().ticks.0));

    disk.lock().unwrap().room = u64::MAX;
    peer.play_to(2112);
    assert_eq!(on_disk().hash, truth(2112).chain);
    assert_whole(&peer.replay(), 2112);
}

#[test]
fn a_file_is_overwritten_only_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("precious");
    fs::write(&path, vec![1; 9000]).unwrap();
    let record = |to| Recorder::<Walk>::new(to, PLAIN, &setup(), &START, None).map(drop);
    assert_eq!(record(Destination::new_file(&path)), Err(Error::Exists(path.clone())));
    let again = Replay::from_bytes(recorded(9, PLAIN)).unwrap();
    assert!(again.rewrite::<Walk>(Destination::new_file(&path), PLAIN).is_err());
    assert_eq!(fs::read(&path).unwrap(), vec![1; 9000]);

    record(Destination::File { path: path.clone(), overwrite: true }).unwrap();
    assert!(!Replay::open(&path).unwrap().info().finished);
    let onto_folder = record(Destination::File { path: folder.path().into(), overwrite: true });
    assert!(onto_folder.unwrap_err().to_string().contains("not a regular file"));
}
