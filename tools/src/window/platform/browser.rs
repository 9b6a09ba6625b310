//! The window in a web page. `native.rs` has the same functions for a desktop.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use eframe::egui::{Context, Ui};
use eframe::web_sys::HtmlCanvasElement;
use instep_net::{Relay, Storage};
use instep_os::fs;
use instep_sim::Tick;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen_futures::spawn_local;

use crate::args::GameArgs;
use crate::console::Output;
use crate::window::chrome;
use crate::window::frame::{Content, Window, furnish};
use crate::window::launch::Profile;
use crate::window::start::Start;
use crate::window::way_back::WayBack;
use crate::{Error, Program, Result};

/// A dropped file is read into memory whole.
const DROPPED_BYTES: f64 = 256.0 * 1024.0 * 1024.0;
const NO_WEBGL: &str = "This game needs WebGL, which this browser lacks or has switched off. \
    Turn on hardware acceleration in its settings, or try another browser.";

#[wasm_bindgen(module = "/src/window/platform/browser.js")]
extern "C" {
    fn canvas() -> HtmlCanvasElement;
    #[wasm_bindgen(js_name = showMessage)]
    fn show_message(text: Option<&str>);
    fn parameter(name: &str) -> Option<String>;
    #[wasm_bindgen(js_name = readRelayFile)]
    async fn read_relay_file() -> wasm_bindgen::JsValue;
    fn link() -> String;
    #[wasm_bindgen(js_name = ownPage)]
    pub fn own_page() -> Option<String>;
    #[wasm_bindgen(js_name = tabNote)]
    pub fn tab_note() -> Option<String>;
    #[wasm_bindgen(js_name = setTabNote)]
    pub fn set_tab_note(note: Option<&str>);
    #[wasm_bindgen(js_name = isReloaded)]
    fn is_reloaded() -> bool;
    #[wasm_bindgen(js_name = copyWithoutHttps)]
    fn copy_without_https(text: &str);
    fn download(name: &str, bytes: &[u8]);
    pub fn log(line: &str);
}

/// Starts the window. The page runs it after `main` has returned.
pub fn run_in_page(program: Program) -> ExitCode {
    std::panic::set_hook(Box::new(|panic| {
        show_message(Some(&format!("The game has stopped. Reload the page to go on.\n\n{panic}")))
    }));
    spawn_local(async {
        let failure = start(Box::leak(Box::new(program))).await.err();
        show_message(failure.map(chrome::capitalized).as_deref());
    });
    ExitCode::SUCCESS
}

async fn start(program: &'static Program) -> Result<()> {
    let game = GameArgs { game: parameter("game"), ..GameArgs::default() };
    let mut screen = Start::new(program, &game, profile())?;
    if let Some(relay) = named_relay().await? {
        screen.suggest_relay(relay);
    }
    match WayBack::recall().filter(|_| is_reloaded()) {
        Some(way_back) if link().is_empty() => screen.come_back(way_back),
        _ => {
            WayBack::forget();
            screen.invite(&link());
        }
    }

    let content = Box::leak(Box::new(Content::Open(Box::new(screen))));
    let create: eframe::AppCreator<'_> = Box::new(|creation| {
        furnish(&creation.egui_ctx);
        Ok(Box::new(Window(content)))
    });
    let started = eframe::WebRunner::new().start(canvas(), Default::default(), create).await;
    started.map_err(|_| Error::new(NO_WEBGL))
}

/// The player, with what the page's address asks for after its `?`.
fn profile() -> Profile {
    let kept = Profile::recall(Storage::User);
    Profile {
        name: parameter("name").unwrap_or(kept.name),
        is_bot: parameter("bot").is_some(),
        inject_desync: parameter("inject-desync").and_then(|tick| tick.parse().ok().map(Tick)),
        out: parameter("json").map(|_| Output::new(true)),
        ..kept
    }
}

/// The relay that `relay.txt` beside the page names.
async fn named_relay() -> Result<Option<String>> {
    let url = read_relay_file().await.as_string();
    let checked = url.map(|url| url.parse::<Relay>().map(|_| url)).transpose();
    checked.map_err(|why| Error::in_file(Path::new("relay.txt"), why))
}

pub fn is_interrupted() -> bool {
    false
}

pub fn copy(context: &Context, text: &str) {
    context.copy_text(text.to_owned());
    copy_without_https(text);
}

/// The file that was dropped on the page, once it has been read.
pub fn dropped_file(ui: &Ui) -> Option<Result<PathBuf>> {
    thread_local!(static READ: RefCell<Option<Result<PathBuf>>> = const { RefCell::new(None) });
    if let Some(file) = ui.input(|input| input.raw.dropped_files.first().cloned()) {
        spawn_local(async move {
            let path = fs::temp_dir().join(file.path().file_name().unwrap_or_default());
            let bytes = match file.web_file().is_some_and(|file| file.size() > DROPPED_BYTES) {
                true => Err("a page opens files of up to 256 MiB".into()),
                false => file.bytes_async().await,
            };
            let kept = bytes.and_then(|it| fs::write(&path, it).map_err(|why| why.to_string()));
            READ.set(Some(kept.map(|()| path).map_err(|why| Error::in_file(file.path(), why))));
        });
    }
    READ.take()
}

/// Says where replays are kept, and how another is opened.
pub fn about_files() -> &'static str {
    "Every match is kept in this browser. To open a file, drop it on this page."
}

/// A browser refuses a file only after it has been written.
pub fn storage_trouble() -> Option<String> {
    let why = fs::why_not_kept()?;
    Some(format!("This browser does not store saves and replays ({why}). Download those you want."))
}

pub fn download_button(ui: &mut Ui, path: &Path) {
    if ui.button("Download").clicked()
        && let Ok(bytes) = fs::read(path)
    {
        download(&path.file_name().unwrap_or_default().to_string_lossy(), &bytes);
    }
}
