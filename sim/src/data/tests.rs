use std::collections::BTreeMap;

use serde::Deserialize;

use super::*;

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Cell,
    Radius(u8),
    Line { length: u8 },
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Unit {
    name: String,
    at: (i8, i8),
    shapes: Vec<Shape>,
    prices: BTreeMap<u8, Option<u16>>,
    guards: Vec<Unit>,
}

fn refusal(text: &str) -> String {
    read::<Unit>("unit.json", text).unwrap_err().to_string()
}

#[test]
fn a_file_as_people_save_it_reads_as_a_clean_one() {
    let unit = Unit {
        name: "Moth".into(),
        at: (-1, 2),
        shapes: vec![Shape::Cell, Shape::Radius(2), Shape::Line { length: 3 }],
        prices: [(1, Some(5)), (2, None)].into(),
        guards: Vec::new(),
    };
    let text = "\u{feff}{\r\n\"NAME \": \" Moth\", \"At\": [-1.0, \"2\"],\r\n\
        \"shapes\": [\" Cell\", {\"RADIUS\": 2}, {\"line\": {\"Length\": 3}}],\r\n\
        \"prices\": {\"1\": 5, \" 2\": null}}\r\n";
    assert_eq!(read("unit.json", text), Ok(unit));
}

#[test]
fn a_mistake_is_reported_with_file_place_and_rule() {
    for (text, message) in [
        (
            r#"{"at": [1.5, 2]}"#,
            "line 1, column 9, at at[0]: expected a whole number from -128 to 127, not 1.5",
        ),
        ("{\n \"at\": [1, 2,]}", "line 2, column 14: not JSON: trailing comma"),
        ("{\n \"at\": [1, 2, 3]}", "line 2, column 8, at at: expected 2 items, found 3"),
        (
            r#"{"at": [1, 200]}"#,
            "line 1, column 12, at at[1]: expected a whole number from -128 to 127, not 200",
        ),
        (r#"{"name": "a", "Name": "b"}"#, "line 1, column 15: the key `name` is given twice"),
        (
            r#"{"prices": {"1": 1, "1": 2}}"#,
            "line 1, column 21, at prices: the key `1` is given twice",
        ),
        (
            r#"{"shapes": [{"line": {}}]}"#,
            "line 1, column 22, at shapes[0].line: the key `length` is missing",
        ),
        (
            r#"{"shapes": [{"line": {"length": 1, "wide": 2}}]}"#,
            "line 1, column 36, at shapes[0].line: unknown key `wide`, expected one of: length",
        ),
        (
            r#"{"shapes": ["\u001b[2J"]}"#,
            r"line 1, column 13, at shapes[0]: unknown value `\u{1b}[2J`, expected one of: cell, radius, line",
        ),
        (
            r#"{"shapes": ["radius"]}"#,
            r#"line 1, column 13, at shapes[0]: `radius` needs a value: write {"radius": ...}"#,
        ),
        (
            r#"{"shapes": [{"radius": 1, "cell": null}]}"#,
            "line 1, column 13, at shapes[0]: expected exactly one key of: cell, radius, line",
        ),
    ] {
        assert_eq!(refusal(text), format!("unit.json: {message}"));
    }
}

#[test]
fn limits_are_refused_by_name() {
    assert!(refusal(&" ".repeat(17 << 20)).ends_with("at most 16 MiB"));
    let deep = format!("{}{}", r#"{"guards": ["#.repeat(1000), "]}".repeat(1000));
    assert!(refusal(&deep).ends_with("values nest at most 128 deep"));
}
