//! One planted fault a test. Each is found at default settings, and its message is a snapshot.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use insta::assert_snapshot;
use instep_replay::check::{Cause, Check, Failure};
use instep_sim::inspect::to_value;
use instep_sim::{Game, Paged};
use serde::{Deserialize, Serialize};

/// The failure that `check` finds, which its saved replay must show too.
fn caught<G: Game>(check: impl Fn() -> Check<G>, cause: Cause) -> Failure {
    let folder = tempfile::tempdir().unwrap();
    let run = |check: Check<G>| {
        let summary = check.save_in(folder.path()).run().unwrap();
        let first = summary.failures.first().expect("the fault is found").clone();
        assert_eq!(first.finding().cause, cause, "{summary}");
        first
    };
    let mut failure = run(check());
    let shrunk = failure.shrunk.as_mut().expect("it is shrunk");
    let saved = shrunk.replay.clone().unwrap();
    assert_eq!(run(check().seeds([]).replay(&saved)).first.tick, shrunk.finding.tick);

    // Snapshots must hold wherever the project lies, and whatever line a game is on.
    let name = format!("{}-{}-….replay", G::NAME, cause.name());
    assert!(failure.repeat.starts_with("INSTEP_CHECK=") && failure.repeat.contains(".replay"));
    failure.repeat = format!(
        "INSTEP_CHECK={name} {}",
        &failure.repeat[failure.repeat.find("cargo test").unwrap()..]
    );
    shrunk.replay = Ok(name.into());
    if let Some(location) = &mut shrunk.finding.location {
        assert!(location.contains("faults.rs:"), "{location}");
        *location = "faults.rs:…".into();
    }
    failure
}

fn found<G: Game<Setup: Default>>(cause: Cause) -> Failure {
    caught(|| Check::<G>::new(G::Setup::default()), cause)
}

/// For faults whose values differ from one run of the test to the next.
fn without_values(mut failure: Failure) -> Failure {
    for field in &mut failure.shrunk.as_mut().unwrap().finding.fields {
        assert_ne!(field.left, field.right);
        (field.left, field.right) = (to_value("A"), to_value("B"));
    }
    failure
}

#[test]
fn hash_order() {
    data!(
        struct State {
            turn_order: u64,
        }
    );
    game!(Initiative "initiative": State, bool, |state, fight| if fight {
        let speeds: HashMap<u64, u8> = (0..20).map(|unit| (unit, 3)).collect();
        state.turn_order = speeds.keys().fold(0, |order, unit| order.rotate_left(5) ^ unit);
    });
    assert_snapshot!(without_values(found::<Initiative>(Cause::Unrepeatable)));
}

#[test]
fn unseeded_generator() {
    data!(
        struct State {
            loot: u64,
        }
    );
    game!(Chests "chests": State, bool, |state, open| if open {
        // Seeded by the system, like `rand::random`.
        state.loot = RandomState::new().hash_one(());
    });
    assert_snapshot!(without_values(found::<Chests>(Cause::Unrepeatable)));
}

#[test]
fn static_counter() {
    static NEXT_ID: AtomicU32 = AtomicU32::new(1);
    data!(
        struct State {
            newest_unit: u32,
        }
    );
    game!(Barracks "barracks": State, bool, |state, train| if train {
        state.newest_unit = NEXT_ID.fetch_add(1, Relaxed);
    });
    assert_snapshot!(without_values(found::<Barracks>(Cause::Static)));
}

#[test]
fn clock() {
    data!(
        struct State {
            sunrise: u64,
        }
    );
    game!(Sundial "sundial": State, (), |state, ()| {
        // Whole seconds, so that two runs side by side agree.
        state.sunrise = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    });
    let mut failure = without_values(found::<Sundial>(Cause::Clock));
    // The clock may tick in the middle of any run.
    failure.first.tick = failure.finding().tick;
    assert_snapshot!(failure);
}

#[test]
fn environment_variable() {
    data!(
        struct State {
            greeting: Option<String>,
        }
    );
    game!(Inn "inn": State, bool, |state, talk| if talk {
        state.greeting = std::env::var("LANG").ok();
    });
    assert_snapshot!(without_values(found::<Inn>(Cause::Environment)));
}

#[test]
fn process_id() {
    data!(
        struct State {
            salt: u32,
        }
    );
    game!(Salted "salted": State, (), |state, ()| state.salt = std::process::id());
    assert_snapshot!(without_values(found::<Salted>(Cause::Process)));
}

#[test]
fn skipped_cache() {
    data!(
        struct State {
            score: u32,
            #[serde(skip)]
            combo: u32,
        }
    );
    game!(Combo "combo": State, bool, |state, hit| if hit {
        state.combo += 1;
        state.score += state.combo;
    });
    assert_snapshot!(found::<Combo>(Cause::Snapshot));
}

#[test]
fn skipped_table_in_the_setup() {
    data! {
        struct Setup { #[serde(skip)] prices: Vec<u32> }
        struct State { spent: u32 }
    }
    game!(Shop "shop": Setup, State, Option<u8>, |setup, state, buy| {
        state.spent += buy.and_then(|item| setup.prices.get(usize::from(item))).unwrap_or(&0);
    });
    assert_snapshot!(Check::<Shop>::new(Setup { prices: vec![30, 50] }).run().unwrap());
}

#[test]
fn clone_that_shares() {
    data!(
        struct State {
            bank: Arc<Mutex<u32>>,
        }
    );
    game!(Bank "bank": State, bool, |state, deposit| {
        *state.bank.lock().unwrap() += u32::from(deposit);
    });
    assert_snapshot!(found::<Bank>(Cause::Rollback));
}

#[test]
fn paged_item_that_changes_behind_a_shared_reference() {
    #[derive(Clone, Serialize, Deserialize)]
    struct State(Paged<Arc<AtomicU32>>);
    impl Default for State {
        fn default() -> Self {
            Self(vec![Arc::default()].into())
        }
    }
    game!(Hidden "hidden": State, bool, |state, bump| {
        state.0[0].fetch_add(bump.into(), Relaxed);
    });
    assert_snapshot!(found::<Hidden>(Cause::Snapshot));
}

#[test]
fn float() {
    data! {
        struct Arrow { speed: f32 }
        struct State { arrows: Vec<Arrow> }
    }
    game!(Archery "archery": State, bool, |state, shoot| if shoot {
        state.arrows.push(Arrow { speed: 1.5 });
    });
    assert_snapshot!(found::<Archery>(Cause::Encoding));
}

#[test]
fn untagged_enum() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Item {
        Coins(u32),
    }
    data!(
        struct State {
            bag: BTreeMap<u8, Item>,
        }
    );
    game!(Bag "bag": State, bool, |state, find| if find {
        state.bag.insert(0, Item::Coins(5));
    });
    assert_snapshot!(found::<Bag>(Cause::Encoding));
}

data!(
    struct Savings {
        gold: u8,
    }
);

#[test]
#[cfg(debug_assertions)]
fn overflow_in_a_debug_build() {
    game!(Miser "miser": Savings, u8, |state, earn| state.gold += earn);
    assert_snapshot!(found::<Miser>(Cause::Panic));
}

/// This game does what the one above does in a release build, and that test is its other build.
/// `.ci/platforms` does the same with two real builds.
#[test]
#[cfg(debug_assertions)]
fn overflow_against_a_debug_build() {
    game!(Miser "miser": Savings, u8, |state, earn| state.gold = state.gold.wrapping_add(earn));
    let tests = std::env::current_exe().unwrap();
    let debug_build = [tests.to_str().unwrap(), "--exact", "faults::overflow_in_a_debug_build"];
    assert_snapshot!(caught(|| Check::<Miser>::new(()).against(debug_build), Cause::Build));
}

#[test]
fn one_rare_input() {
    #[derive(Clone, PartialEq, Serialize, Deserialize)]
    enum Command {
        Move { x: i8, y: i8 },
        Buy(u8),
        Sell(u8),
        Cast { spell: u8, target: u8 },
    }
    data!(
        struct State {
            mana: u32,
        }
    );
    game!(Wizard "wizard": State, Vec<Command>, |state, commands| for command in commands {
        if let Command::Cast { spell: 7, target } = command {
            state.mana = 1000 / u32::from(u8::MAX - target);
        }
    });
    assert_snapshot!(found::<Wizard>(Cause::Panic));
}

#[test]
fn float_in_the_setup() {
    data!(
        struct Setup {
            gravity: f32,
        }
    );
    game!(Moon "moon": Setup, u8, (), |_, _state, ()| ());
    let summary = Check::<Moon>::new(Setup::default()).run().unwrap();
    let line = summary.failures[0].finding().to_string();
    assert!(line.starts_with("tick 0: in the setup, gravity: a float"), "{line}");
    assert_eq!(summary.verdict(), "moon failed in 8 of 8 matches");
}
