//! Results as JUnit XML, which CI systems show as a table of tests.

use std::fmt::{self, Write};
use std::path::Path;
use std::time::Duration;

use instep_replay::{Error as ReplayError, Label};

use crate::{Error, Result};

pub(crate) struct TestCase {
    pub name: String,
    pub time: Duration,
    pub failure: Option<TestFailure>,
}

pub(crate) struct TestFailure {
    pub kind: &'static str,
    pub headline: String,
    /// The whole reason. Some CI systems show only this, and not the headline.
    pub details: String,
}

/// Refuses a `path` that holds a replay or a desync report, even a damaged one: `--junit *.replay`
/// names one by mistake.
pub(crate) fn check_target(path: &Path) -> Result<()> {
    let has_bytes = path.metadata().is_ok_and(|about| about.is_file() && about.len() > 0);
    if !has_bytes
        || matches!(Label::of(path), Err(ReplayError::NotAReplay | ReplayError::Io { .. }))
    {
        return Ok(());
    }
    Err(Error::in_file(
        path,
        "--junit would overwrite this replay or report: name a file for the XML",
    ))
}

/// Writes one suite to `path`, and makes its folder if that is missing.
pub(crate) fn save(path: &Path, suite: &str, cases: &[TestCase]) -> Result<()> {
    check_target(path)?;
    let mut xml = String::new();
    write(&mut xml, Text(suite), cases)?;
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder.and_then(|()| std::fs::write(path, xml)).map_err(|error| Error::in_file(path, error))
}

fn write(xml: &mut String, suite: Text, cases: &[TestCase]) -> fmt::Result {
    let (tests, failures) = (cases.len(), cases.iter().flat_map(|case| &case.failure).count());
    let time = cases.iter().map(|case| case.time).sum::<Duration>().as_secs_f64();
    let totals = format!(r#"tests="{tests}" failures="{failures}" errors="0" time="{time:.3}""#);
    writeln!(xml, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(xml, "<testsuites {totals}>\n  <testsuite name=\"{suite}\" {totals}>")?;
    for case in cases {
        let (name, time) = (Text(&case.name), case.time.as_secs_f64());
        write!(xml, r#"    <testcase classname="{suite}" name="{name}" time="{time:.3}">"#)?;
        if let Some(TestFailure { kind, headline, details }) = &case.failure {
            let (headline, details) = (Text(headline), Text(details));
            write!(xml, r#"<failure type="{kind}" message="{headline}">{details}</failure>"#)?;
        }
        writeln!(xml, "</testcase>")?;
    }
    writeln!(xml, "  </testsuite>\n</testsuites>")
}

/// Prints as XML text. What XML cannot hold at all is spelt out.
struct Text<'a>(&'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '<' | '>' | '&' | '"' | '\n' | '\t' => write!(f, "&#{};", u32::from(c)),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => c.escape_unicode().fmt(f),
            _ => f.write_char(c),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_counted_and_its_text_stays_text() {
        let (headline, details) = ("a < \"b\"".into(), "]]>\n&\x1b".into());
        let failure = Some(TestFailure { kind: "panic", headline, details });
        let case = TestCase { name: "é".into(), time: Duration::from_millis(1500), failure };
        let mut xml = String::new();
        write(&mut xml, Text("check"), &[case]).unwrap();
        assert!(xml.contains(r#"name="check" tests="1" failures="1" errors="0" time="1.500""#));
        let failure = r#"message="a &#60; &#34;b&#34;">]]&#62;&#10;&#38;\u{1b}</failure>"#;
        assert!(xml.contains(failure), "{xml}");
    }
}
