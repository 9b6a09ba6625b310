// What the window needs of its page.

export function canvas() {
  const found = document.querySelector('canvas#instep');
  if (found) return found;
  const made = document.body.appendChild(document.createElement('canvas'));
  made.style = 'position: fixed; inset: 0; width: 100%; height: 100%';
  return made;
}

// Covers the game with `text`, or uncovers it.
export function showMessage(text) {
  document.getElementById('message')?.remove();
  if (!text) return;
  console.error(text);
  const message = document.body.appendChild(document.createElement('div'));
  Object.assign(message, { id: 'message', role: 'alert', textContent: text });
}

export function parameter(name) {
  return new URLSearchParams(location.search).get(name) ?? undefined;
}

export async function readRelayFile() {
  const answer = await fetch('relay.txt', { cache: 'no-cache' }).catch(() => {});
  // Some hosts answer with a page for any file that is missing.
  if (!answer?.ok || answer.headers.get('content-type')?.includes('html')) return;
  const text = (await answer.text()).trim();
  return /^[./]/.test(text) ? new URL(text, location).href : text || undefined;
}

// What stands after the `#`.
export function link() {
  return location.hash;
}

// A browser does not load a page again when a new link differs only there.
addEventListener('hashchange', () => location.hash && location.reload());

export function ownPage() {
  return location.origin + location.pathname;
}

// sessionStorage outlives a reload, and each tab has its own. A browser may refuse it.
const NOTE = `instep ${location.pathname}`;

export function tabNote() {
  try {
    return sessionStorage.getItem(NOTE) ?? undefined;
  } catch {}
}

export function setTabNote(note) {
  try {
    if (note === undefined) return sessionStorage.removeItem(NOTE);
    sessionStorage.setItem(NOTE, note);
    // The link has been used, and its secret need not stay on the screen.
    history.replaceState(null, '', location.pathname + location.search);
  } catch {}
}

// Whether the player has come back to this page, and not to its address anew.
export function isReloaded() {
  return Boolean(document.wasDiscarded) || performance.getEntriesByType('navigation')[0]?.type !== 'navigate';
}

// A page on plain http, as on a LAN, has no `navigator.clipboard`.
export function copyWithoutHttps(text) {
  if (navigator.clipboard) return;
  const fill = event => {
    event.clipboardData.setData('text/plain', text);
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener('copy', fill, true);
  document.execCommand('copy');
  removeEventListener('copy', fill, true);
}

export function download(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function log(line) {
  console.log(line);
}
