//! Writes the C header and the C# declarations from the library's source. With `--check` it only
//! compares, and fails if a file is out of date.

mod csharp;

use std::error::Error;
use std::fs;
use std::path::Path;

use cbindgen::{Bindings, Builder, Config};

fn main() -> Result<(), Box<dyn Error>> {
    let only_check = std::env::args().any(|argument| argument == "--check");
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let config = Config::from_file(root.join("generate/cbindgen.toml"))?;
    let bindings =
        Builder::new().with_config(config).with_src(root.join("src/lib.rs")).generate()?;
    require_threads_and_memory(&bindings)?;
    for (name, text) in [
        ("include/instep.h", header(&bindings)?),
        ("csharp/Instep/Native.g.cs", csharp::declarations(&bindings)),
    ] {
        if !only_check {
            fs::write(root.join(name), text)?;
        } else if fs::read_to_string(root.join(name))? != text {
            return Err(
                format!("{name} is out of date: run `cargo run -p instep-c-generate`").into()
            );
        }
    }
    Ok(())
}

fn header(bindings: &Bindings) -> Result<String, Box<dyn Error>> {
    let mut bytes = Vec::new();
    bindings.write(&mut bytes);
    // INSTEP_EVENT_KIND_CHAT reads better as INSTEP_EVENT_CHAT.
    Ok(String::from_utf8(bytes)?.replace("_KIND_", "_"))
}

fn require_threads_and_memory(bindings: &Bindings) -> Result<(), String> {
    bindings.functions.iter().try_for_each(|function| {
        let comment = function.documentation.doc_comment.concat();
        match ["Threads:", "Memory:"].iter().find(|rule| !comment.contains(**rule)) {
            Some(rule) => Err(format!("the comment of {} lacks `{rule}`", function.path)),
            None => Ok(()),
        }
    })
}
