// The server, native players and tabs, each with the events that it has printed.

import { execFileSync, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import puppeteer from 'puppeteer-core';

const { INSTEP, SERVER_SPACE, WORK } = process.env;
export const PAGE = process.env.PAGE ?? join(import.meta.dirname, '../../web/dist');
export const [NEAR, FAR] = ['192.0.2.1', '198.51.100.1'];
const PATIENCE_MS = 60_000;

export const folder = () => mkdtempSync(join(WORK, 'folder-'));

class Printer extends EventEmitter {
  events = [];
  logs = [];

  hear(line) {
    if (!line.startsWith('{"event"')) return void this.logs.push(line);
    this.events.push({ ...JSON.parse(line), at: performance.now() });
    this.emit('event');
  }

  all(name) {
    return this.events.filter(it => it.event === name);
  }

  // The first event called `name` that `fits`, whether it has come already or not.
  async event(name, fits = () => true, patience = PATIENCE_MS) {
    const signal = AbortSignal.timeout(patience);
    for (;;) {
      const found = this.all(name).find(fits);
      if (found) return found;
      await once(this, 'event', { signal }).catch(() => {
        const last = [...this.events.slice(-5).map(it => JSON.stringify(it)), ...this.logs.slice(-5)];
        throw new Error(`no event "${name}" came. The last lines:\n${last.join('\n')}`);
      });
    }
  }
}

// The program, on the server's host. It ends with the test `t`.
export function native(t, ...args) {
  const env = { ...process.env, INSTEP_HOME: folder() };
  const child = spawn('ip', ['netns', 'exec', SERVER_SPACE, INSTEP, ...args.map(String), '--json'], { env });
  const printer = Object.assign(new Printer(), { child });
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', it => printer.hear(it));
  t.after(() => child.kill('SIGKILL'));
  return printer;
}

export function instep(...args) {
  const lines = execFileSync(INSTEP, [...args.map(String), '--json'], { encoding: 'utf8', stdio: 'pipe' });
  return JSON.parse(lines.trim().split('\n').at(-1));
}

// The relay with the page. It gives their URL.
export async function serve(t, { address = NEAR, web = PAGE, args = [] } = {}) {
  const server = native(t, 'serve', '--listen', `${address}:0`, '--web', web, ...args);
  return (await server.event('serving')).url;
}

function onPath(name) {
  const found = process.env.PATH.split(':').map(it => join(it, name)).find(existsSync);
  if (!found) throw new Error(`${name} is not installed`);
  return found;
}

export async function chromium(t, ...args) {
  const browser = await puppeteer.launch({
    executablePath: onPath('chromium'),
    // Without these, a hidden tab is slowed down as a player's is.
    ignoreDefaultArgs: [
      '--disable-background-timer-throttling',
      '--disable-backgrounding-occluded-windows',
      '--disable-renderer-backgrounding',
    ],
    args: ['--disable-component-update', '--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--no-sandbox', ...args],
    userDataDir: folder(),
  });
  t.after(() => browser.close());
  return browser;
}

export async function firefox(t) {
  const downloads = folder();
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: onPath('firefox-esr'),
    // Without a GPU, its WebGL needs a display.
    headless: false,
    extraPrefsFirefox: { 'webgl.force-enabled': true, 'browser.download.folderList': 2, 'browser.download.dir': downloads },
    userDataDir: folder(),
  });
  t.after(() => browser.close());
  return Object.assign(browser, { downloads });
}

export class Tab extends Printer {
  // Opens `url` with `parameters`. It is drawn small, because a processor stands in for the GPU.
  static async open(browser, url, parameters = {}, { scale = 0.25, prepare } = {}) {
    const tab = Object.assign(new Tab(), { browser, scale, page: await browser.newPage() });
    tab.page.on('console', message => tab.hear(message.text()));
    tab.page.on('pageerror', error => tab.hear(String(error)));
    await tab.page.setViewport({ width: 1280 * scale, height: 720 * scale });
    await prepare?.(tab.page);
    const address = new URL(url);
    address.search = new URLSearchParams({ json: '', ...parameters });
    await tab.page.goto(address.href);
    await tab.loaded();
    return tab;
  }

  async loaded() {
    await this.page.waitForFunction(() => !document.querySelector('#message progress'), { timeout: PATIENCE_MS });
    await this.frames(3);
  }

  // What covers the game, if anything does.
  message() {
    return this.page.evaluate(() => document.getElementById('message')?.textContent);
  }

  async frames(count) {
    for (let frame = 0; frame < count; frame++) await this.page.evaluate(() => new Promise(requestAnimationFrame));
  }

  // Clicks a place on a screen of 1280 by 720.
  async click([x, y], options) {
    await this.page.mouse.move(x * this.scale, y * this.scale);
    await this.frames(2);
    await this.page.mouse.down(options);
    await this.page.mouse.up(options);
    await this.frames(3);
  }

  // Clicks a button that downloads a file, and gives the file's path.
  async download(button) {
    const downloads = this.browser.downloads ?? folder();
    if (!this.browser.downloads) {
      const session = await this.browser.target().createCDPSession();
      await session.send('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath: downloads });
    }
    await this.click(button);
    for (const until = performance.now() + 20_000; performance.now() < until; await this.frames(1)) {
      const names = readdirSync(downloads);
      if (names.length === 1 && /\.(replay|save|desync)$/.test(names[0])) return join(downloads, names[0]);
    }
    throw new Error('nothing was downloaded');
  }

  async drop(file) {
    const session = await this.page.createCDPSession();
    const data = { items: [], files: [file], dragOperationsMask: 1 };
    for (const type of ['dragEnter', 'dragOver', 'drop']) await session.send('Input.dispatchDragEvent', { type, data, x: 50, y: 50 });
    await this.frames(10);
  }
}
