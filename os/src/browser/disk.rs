//! The files of a browser: all in memory, and written behind to IndexedDB by `disk.js`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, SystemTime};

use wasm_bindgen::prelude::{Closure, JsValue, wasm_bindgen};

use crate::clock;

const PAGE_BYTES: usize = 64 << 10;
/// Files in this folder last only as long as the page.
pub const TEMPORARY: &str = "/tmp";

#[wasm_bindgen(module = "/src/browser/disk.js")]
extern "C" {
    fn follow(apply: JsValue);
    fn stage(path: &str, page: usize, bytes: Option<Vec<u8>>, modified: f64);
    fn commit() -> wasm_bindgen_futures::js_sys::Promise;
    #[wasm_bindgen(js_name = whyNotKept)]
    pub fn why_not_kept() -> Option<String>;
    #[wasm_bindgen(js_name = isLocked)]
    pub fn is_locked(path: &str) -> bool;
    pub fn lock(path: &str);
    pub fn unlock(path: &str);
}

/// A file's contents, which its name and its open handles share.
#[derive(Debug)]
pub struct Contents {
    pub bytes: Vec<u8>,
    pub modified: SystemTime,
    /// The first byte that is not stored as it is now.
    unstored_from: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Node(Arc<Mutex<Contents>>);

impl Node {
    pub fn new() -> Self {
        let contents = Contents { bytes: Vec::new(), modified: clock::now(), unstored_from: None };
        Self(Arc::new(Mutex::new(contents)))
    }

    pub fn read(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lends the contents, to be changed from `offset` on.
    pub fn change(&self, offset: usize) -> MutexGuard<'_, Contents> {
        flush_soon();
        let mut contents = self.read();
        let from = offset.min(contents.bytes.len());
        contents.unstored_from = Some(contents.unstored_from.map_or(from, |it| it.min(from)));
        contents
    }
}

pub struct Disk {
    pub files: BTreeMap<PathBuf, Node>,
    removed: Vec<PathBuf>,
}

impl Disk {
    pub fn remove(&mut self, path: &Path) -> Option<Node> {
        let node = self.files.remove(path)?;
        self.removed.push(path.into());
        flush_soon();
        Some(node)
    }

    pub fn insert(&mut self, path: PathBuf, node: Node) {
        drop(node.change(0));
        self.files.insert(path, node);
    }
}

fn table() -> MutexGuard<'static, Disk> {
    static DISK: Mutex<Disk> = Mutex::new(Disk { files: BTreeMap::new(), removed: Vec::new() });
    DISK.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn disk() -> MutexGuard<'static, Disk> {
    static LOADED: Once = Once::new();
    LOADED.call_once(|| follow(Closure::<dyn Fn(_, _, _, _)>::new(apply).into_js_value()));
    table()
}

/// Takes in a page that is stored already.
fn apply(path: String, page: usize, bytes: Option<Vec<u8>>, modified_ms: f64) {
    let files = &mut table().files;
    let Some(bytes) = bytes else { return drop(files.remove(Path::new(&path))) };
    let mut contents = files.entry(path.into()).or_insert_with(Node::new).read();
    contents.bytes.resize(page * PAGE_BYTES, 0);
    contents.bytes.extend(bytes);
    contents.modified = SystemTime::UNIX_EPOCH + Duration::from_millis(modified_ms as u64);
}

/// Waits for the caller to end, so that a draft and its renaming are stored as one change.
fn flush_soon() {
    thread_local!(static IS_DUE: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
    if !IS_DUE.replace(true) {
        wasm_bindgen_futures::spawn_local(async {
            IS_DUE.set(false);
            flush().await;
        });
    }
}

/// Stores every change, and says whether the browser has taken them.
pub async fn flush() -> bool {
    stage_changes(&mut disk());
    wasm_bindgen_futures::JsFuture::from(commit()).await.is_ok_and(|it| it.is_truthy())
}

fn stage_changes(disk: &mut Disk) {
    disk.removed.drain(..).for_each(|path| stage(&path.to_string_lossy(), 0, None, 0.0));
    for (path, node) in disk.files.iter().filter(|(path, _)| !path.starts_with(TEMPORARY)) {
        let mut contents = node.read();
        let Some(from) = contents.unstored_from.take() else { continue };
        let modified = contents.modified.duration_since(SystemTime::UNIX_EPOCH);
        let modified = modified.unwrap_or_default().as_millis() as f64;
        let (first, length) = (from / PAGE_BYTES, contents.bytes.len());
        for page in first.min(length / PAGE_BYTES)..=length / PAGE_BYTES {
            let bytes = &contents.bytes[page * PAGE_BYTES..length.min((page + 1) * PAGE_BYTES)];
            stage(&path.to_string_lossy(), page, Some(bytes.to_vec()), modified);
        }
    }
}
