//! Value trees and their differences.

use std::collections::BTreeMap;

use instep_sim::fx;
use instep_sim::inspect::{Difference, Value, diff, to_value};
use proptest::prelude::*;
use serde::Serialize;

use crate::encoding::{Order, everything};

fn lines<T: Serialize>(left: &T, right: &T) -> Vec<String> {
    diff(&to_value(left), &to_value(right)).iter().map(ToString::to_string).collect()
}

#[derive(Clone, Serialize)]
struct Enemy {
    id: u32,
    hp: i32,
    x: i32,
}

fn enemies(count: u32) -> Vec<Enemy> {
    (0..count).map(|id| Enemy { id, hp: 340, x: 0 }).collect()
}

#[test]
fn a_difference_has_its_path_and_both_values() {
    #[derive(Clone, Serialize)]
    struct Field {
        enemies: Vec<Enemy>,
    }
    let right = BTreeMap::from([("fields", vec![Field { enemies: enemies(20) }; 2])]);
    let mut left = right.clone();
    left.get_mut("fields").unwrap()[1].enemies[17].hp = 338;
    assert_eq!(lines(&left, &right), ["fields[1].enemies[17].hp: 338 against 340"]);
    assert_eq!(lines(&fx!(0.25), &fx!(-1.5)), ["the state: 0.25 against -1.5"]);
    assert_eq!(lines(&Some(None::<u8>), &None), ["the state: {Some: null} against null"]);
}

#[test]
fn variants_differ_inside_or_as_a_whole() {
    let cast = |spell| Order::Cast { spell, target: None };
    assert_eq!(lines(&cast(1), &cast(2)), ["Cast.spell: 1 against 2"]);
    assert_eq!(
        lines(&[Order::Buy(1)], &[Order::Move(0, 1)]),
        ["[0]: {Buy: 1} against {Move: [0, 1]}"]
    );
}

#[test]
fn maps_are_matched_by_key() {
    let left = BTreeMap::from([((0, 1), 'a'), ((2, 3), 'b'), ((4, 5), 'c')]);
    let right = BTreeMap::from([((2, 3), 'b'), ((4, 5), 'C'), ((6, 7), 'd')]);
    let expected = [
        r#"[[0, 1]]: "a" against absent"#,
        r#"[[4, 5]]: "c" against "C""#,
        r#"[[6, 7]]: absent against "d""#,
    ];
    assert_eq!(lines(&left, &right), expected);

    let read = |json| serde_json::from_str::<Value>(json).unwrap();
    let reordered = lines(&read(r#"{"1": 0, "2": 0}"#), &read(r#"{"2": 0, "1": 0}"#));
    assert_eq!(reordered, ["the state: {order: [1, 2]} against {order: [2, 1]}"]);
}

#[test]
fn an_insertion_into_a_long_list_is_one_difference() {
    let left = enemies(50_000);
    let mut right = left.clone();
    right.insert(7, Enemy { id: 99_999, hp: 1, x: 2 });
    assert_eq!(lines(&left, &right), ["[7]: absent against {id: 99999, hp: 1, x: 2}"]);

    // With a change and a removed run elsewhere, it is three.
    right[20_001].hp = 0;
    right.drain(30_001..31_001);
    let paths: Vec<_> =
        diff(&to_value(&left), &to_value(&right)).into_iter().map(|found| found.path).collect();
    assert_eq!(paths, ["[7]", "[20000].hp", "[30000..31000]"]);
}

#[test]
fn an_insertion_is_found_among_items_that_all_changed() {
    let left = enemies(100);
    let mut right: Vec<_> = left.iter().map(|enemy| Enemy { x: 1, ..*enemy }).collect();
    right.remove(40);
    let found = lines(&left, &right);
    assert_eq!(found.len(), 100);
    assert_eq!(found[40], "[40]: {id: 40, hp: 340, x: 0} against absent");
    assert_eq!(found[99], "[99].x: 0 against 1");
}

#[test]
fn numbers_shift_or_change_as_they_really_did() {
    let left: Vec<u32> = (0..10_000).map(|n| n * 7 % 10).collect();
    let mut right = left.clone();
    right.insert(100, 77);
    right[9001] = 88;
    assert_eq!(lines(&left, &right), ["[100]: absent against 77", "[9000]: 0 against 88"]);

    let grid = |at| (0..1000).map(|n| u8::from(n == at)).collect::<Vec<_>>();
    assert_eq!(lines(&grid(10), &grid(500)), ["[10]: 1 against 0", "[500]: 0 against 1"]);
}

#[test]
fn json_holds_wide_numbers_exactly() {
    let value = to_value(&((1u64 << 53) - 1, 1u64 << 53, i128::MIN, fx!(0.25)));
    assert_eq!(
        serde_json::to_string(&value).unwrap(),
        r#"[9007199254740991,"9007199254740992","-170141183460469231731687303715884105728","0.25"]"#
    );
}

#[test]
fn printing_escapes_control_characters_and_can_be_cut() {
    let map = |n| BTreeMap::from([("\x1b[2J", (n, "\n"))]);
    assert_eq!(lines(&map(1), &map(2)), [r#"["\u{1b}[2J"][0]: 1 against 2"#]);
    assert_eq!(to_value(&map(1)).to_string(), r#"{"\u{1b}[2J": [1, "\n"]}"#);
    assert_eq!(format!("{:.8}", to_value(&[100; 32])), "[100, 10…");
}

proptest! {
    #[test]
    fn trees_and_differences_survive_json(a: u64, b: u64) {
        let (left, right) = (to_value(&everything(a)), to_value(&everything(b)));
        let json = serde_json::to_string(&left).unwrap();
        prop_assert_eq!(&serde_json::from_str::<Value>(&json).unwrap(), &left);
        let found = diff(&left, &right);
        let json = serde_json::to_string(&found).unwrap();
        prop_assert_eq!(serde_json::from_str::<Vec<Difference>>(&json).unwrap(), found);
    }

    /// Applying the differences to the left list gives the right one.
    #[test]
    fn differences_of_lists_are_complete(
        left in prop::collection::vec(0i64..3, 0..40),
        right in prop::collection::vec(0i64..3, 0..40),
    ) {
        let mut patched: Vec<Value> = left.iter().map(to_value).collect();
        let mut shift = 0;
        let items = |side: Value| match side {
            Value::Absent => vec![],
            Value::List(items) => items.into(),
            item => vec![item],
        };
        for found in diff(&to_value(&left), &to_value(&right)) {
            let at: usize = found.path[1..].split([']', '.']).next().unwrap().parse().unwrap();
            let (old, new) = (items(found.left), items(found.right));
            let at = if old.is_empty() { at } else { at.strict_add_signed(shift) };
            shift += new.len() as isize - old.len() as isize;
            prop_assert_eq!(patched.splice(at..at + old.len(), new).collect::<Vec<_>>(), old);
        }
        prop_assert_eq!(Value::List(patched.into()), to_value(&right));
    }
}
