// A hidden tab's timers ring once a second or less, and a Worker's keep their pace.

const channel = new MessageChannel();
const yielded = [];
channel.port1.onmessage = () => yielded.shift()();

// Unlike a timer, a message is neither delayed nor throttled.
export function nextTask() {
  channel.port2.postMessage(null);
  return new Promise(resolve => yielded.push(resolve));
}

let isInstalled = false;

// Lets a Worker ring the page's timers while the tab is hidden. It replaces `setTimeout`, because
// the timers inside iroh must keep their pace too.
export function keepTimersRunning() {
  if (isInstalled || !globalThis.document) return;
  isInstalled = true;

  const [set, clear] = [setTimeout, clearTimeout];
  const pending = new Map();
  const ring = id => {
    const timer = pending.get(id);
    clearTimeout(id);
    timer?.callback();
  };
  const script = 'onmessage = ({ data: [id, ms] }) => setTimeout(() => postMessage(id), ms)';
  const worker = new Worker(URL.createObjectURL(new Blob([script], { type: 'text/javascript' })));
  worker.onmessage = ({ data }) => ring(data);
  const handOver = (timer, id) => {
    if (document.hidden) worker.postMessage([id, Math.ceil(timer.due - performance.now())]);
  };
  document.addEventListener('visibilitychange', () => pending.forEach(handOver));

  globalThis.setTimeout = (callback, ms, ...rest) => {
    if (typeof callback !== 'function') return set(callback, ms);
    const id = set(() => ring(id), ms);
    const timer = { callback: () => callback(...rest), due: performance.now() + (+ms || 0) };
    pending.set(id, timer);
    handOver(timer, id);
    return id;
  };
  globalThis.clearTimeout = id => {
    pending.delete(id);
    clear(id);
  };

  // Chromium does not freeze a tab that holds a lock. Only https and localhost have them.
  navigator.locks?.request('instep', { mode: 'shared' }, () => new Promise(() => {})).catch(() => {});
}
