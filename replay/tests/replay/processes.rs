//! What is left when a real process is killed, or its disk takes no more.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use instep_replay::{Error, Label};

use super::*;

/// Set in a process that one of these tests has started, to the file that it writes.
const FILE: &str = "INSTEP_TEST_FILE";

/// Runs the current test again, after the shell commands `before`.
fn this_test(before: &str, file: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!(r#"{before} exec "$@""#), "sh"]);
    command.arg(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).env(FILE, file);
    command
}

fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Runs the current test again, and kills it once it has a draft of `path` open.
fn kill_while_it_writes(path: &Path) {
    let mut child = this_test("", path).stdout(Stdio::null()).spawn().unwrap();
    let is_draft = |open: PathBuf| open.parent() == path.parent() && open != path;
    let descriptors = format!("/proc/{}/fd", child.id());
    while !files_in(&descriptors).iter().flat_map(fs::read_link).any(is_draft) {
        assert_eq!(child.try_wait().unwrap(), None, "it ended before it could be killed");
    }
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_kill_while_saving_leaves_the_save_before() {
    if let Some(path) = std::env::var_os(FILE) {
        // So many bytes take long enough to write that the kill comes first.
        return instep_replay::replace_file(path.as_ref(), &vec![0; 512 << 20]).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().canonicalize().unwrap().join("match.save");
    fs::write(&path, saves::PINNED).unwrap();
    kill_while_it_writes(&path);
    assert!(fs::read(&path).unwrap() == saves::PINNED);
    assert_eq!(files_in(folder.path()), [path]);
}

#[test]
fn a_killed_rewrite_leaves_no_other_file() {
    let source = golden::path("long.replay");
    if let Some(path) = std::env::var_os(FILE) {
        let to = Destination::File { path: path.into(), overwrite: true };
        Replay::open(source).unwrap().rewrite::<Walk>(to, PLAIN).unwrap();
        return;
    }
    for in_place in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().canonicalize().unwrap().join("match.replay");
        if in_place {
            fs::copy(&source, &path).unwrap();
        }
        let before = files_in(folder.path());
        kill_while_it_writes(&path);
        assert_eq!(files_in(folder.path()), before);
        assert_eq!(fs::read(&path).ok(), in_place.then(|| fs::read(&source).unwrap()));
    }
}

#[test]
fn a_draft_that_was_left_is_no_replay_and_goes_with_the_next_rewrite() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.replay");
    let left =
        folder.path().join(format!(".{:08x}.instep-draft", crc32fast::hash(b"match.replay")));
    fs::write(&left, recorded(9, PLAIN)).unwrap();
    assert_eq!(Label::of(&left), Err(Error::NotAReplay));
    let replay = Replay::from_bytes(recorded(9, PLAIN)).unwrap();
    replay.rewrite::<Walk>(Destination::new_file(&path), PLAIN).unwrap();
    assert_eq!(files_in(folder.path()), [path]);
}

#[test]
fn a_full_disk_names_the_file_and_the_ticks_that_it_holds() {
    let Some(path) = std::env::var_os(FILE).map(PathBuf::from) else {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("match.replay");
        let child = this_test("trap '' XFSZ; ulimit -f 8;", &path).output().unwrap();
        assert!(child.status.success(), "{}", String::from_utf8_lossy(&child.stdout));
        assert_eq!(files_in(folder.path()), [path]);
        return;
    };
    let mut peer = Peer::new(Destination::new_file(&path), HASHED);
    let told = peer.play_to(5000).recorder.take_error().unwrap().to_string();
    let at_the_end = peer.recorder.finish(Some("won")).unwrap_err();

    let (_, held) = Replay::open(&path).unwrap().last_checkpoint::<Walk>().unwrap();
    assert!((64..5000).contains(&held.tick.0) && held.state == truth(held.tick.0).state);
    assert!(told.starts_with(&format!("cannot write {}: ", path.display())), "{told}");
    assert!(told.ends_with(&format!("; it holds the match up to tick {}", held.tick)), "{told}");
    let Error::CutShort { path: named, ticks, .. } = at_the_end else { panic!("{at_the_end}") };
    assert_eq!((named, ticks), (path, held.tick));
}
