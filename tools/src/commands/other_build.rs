//! `--against`: another build of the program.

/// A program with its arguments, as typed and as words.
#[derive(Clone)]
pub(crate) struct CommandLine {
    pub text: String,
    pub words: Vec<String>,
}

pub(crate) fn command_line(text: &str) -> Result<CommandLine, &'static str> {
    // On Windows a backslash parts folders, and escapes nothing.
    let words = shlex::split(&if cfg!(windows) { text.replace('\\', "/") } else { text.into() });
    let words = words.filter(|words| !words.is_empty());
    Ok(CommandLine {
        text: text.into(),
        words: words.ok_or("name a program, and close every quote")?,
    })
}
