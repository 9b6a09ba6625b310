// Keeps files in IndexedDB, in pages, so that appending to a long replay writes only its end.
// A change is `[path, page, bytes, modified]`: the file from that page on. Null bytes remove it.

const TABLE = 'pages';
let database, trouble, follower;
let backlog = [];

const answer = request => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

const otherTabs = new BroadcastChannel('instep files');
otherTabs.onmessage = ({ data }) => data.forEach(it => follower ? follower(...it) : backlog.push(it));

// The program starts only after this, so it finds its files without waiting.
try {
  const opening = indexedDB.open('instep', 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore(TABLE);
  database = await answer(opening);
  backlog = [...await answer(database.transaction(TABLE).objectStore(TABLE).getAll()), ...backlog];
} catch (error) {
  trouble = error.name;
}

// Tells `apply` of the stored files, and from now on of other tabs' changes.
export function follow(apply) {
  follower = apply;
  backlog.splice(0).forEach(it => apply(...it));
}

let staged = [];
// Changes stay here until the browser has taken them, so that a refused one is tried again.
let unstored = [];
let lastCommit = Promise.resolve(true);

export function stage(path, page, bytes, modified) {
  staged.push([path, page, bytes ?? null, modified]);
}

// Stores what is staged, all of it or nothing. It gives false if the browser has refused.
export function commit() {
  const changes = staged.splice(0);
  if (!database || !changes.length) return lastCommit;
  otherTabs.postMessage(changes);
  for (const change of changes) {
    unstored = [...unstored.filter(([path, page]) => path !== change[0] || page < change[1]), change];
  }
  return lastCommit = lastCommit.then(() => store([...unstored]));
}

async function store(changes) {
  try {
    const transaction = database.transaction(TABLE, 'readwrite', { durability: 'strict' });
    const table = transaction.objectStore(TABLE);
    for (const change of changes) {
      const [path, page, bytes] = change;
      table.delete(IDBKeyRange.bound([path, page], [path, Infinity]));
      if (bytes) table.put(change, [path, page]);
    }
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
      transaction.commit();
    });
    unstored = unstored.filter(it => !changes.includes(it));
    trouble = undefined;
  } catch (error) {
    trouble = error?.name ?? 'it gives no reason';
  }
  return !trouble;
}

export function whyNotKept() {
  return trouble;
}

// A lock is a time in localStorage, which its tab renews. Web Locks would need https, and waiting.

const LEASE_MS = 3000;
const held = new Set();
const leaseOf = path => `instep lock ${path}`;

function leases(work) {
  try {
    return work(localStorage);
  } catch {
    // Then no file is shared with another tab either.
  }
}

export function isLocked(path) {
  return held.has(path) || Math.abs(Date.now() - leases(it => it.getItem(leaseOf(path)))) < LEASE_MS;
}

const renew = path => leases(it => it.setItem(leaseOf(path), Date.now()));
const release = path => leases(it => it.removeItem(leaseOf(path)));
let renewal;

function renewAll() {
  held.forEach(renew);
  clearTimeout(renewal);
  if (held.size) renewal = setTimeout(renewAll, LEASE_MS / 3);
}

export function lock(path) {
  held.add(path);
  renewAll();
}

export function unlock(path) {
  held.delete(path);
  release(path);
}

addEventListener('pagehide', () => {
  clearTimeout(renewal);
  held.forEach(release);
});
addEventListener('pageshow', renewAll);
