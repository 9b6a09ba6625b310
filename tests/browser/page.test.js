// The page in real browsers, against the native program. `.ci/run browser` runs these.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, readdirSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { FAR, NEAR, PAGE, Tab, chromium, firefox, folder, instep, native, serve } from './players.js';
import { BUTTON, blackOut, during, guest, host, ticksPerSecond } from './scenes.js';

const SHORT_MATCH = ['--game', 'tactics', '--battle', 'The Outskirts', '--seed', 1, '--speed', 10];

for (const launch of [chromium, firefox]) {
  test(`a native host and two of ${launch.name} end with one hash, which the download has too`, async t => {
    const ada = await host(t, await serve(t), ...SHORT_MATCH, '--players', 3);
    const tabs = [await guest(await launch(t), ada.link), await guest(await launch(t), ada.link)];

    const { hash, ticks } = await ada.event('finished');
    for (const tab of tabs) assert.equal((await tab.event('finished')).hash, hash);
    assert.deepEqual(ada.all('left').filter(it => it.tick < ticks), []);
    await tabs[1].frames(60);
    const verified = instep('replay', 'verify', await tabs[1].download(BUTTON.downloadResult));
    assert.deepEqual([verified.ok, verified.hash], [true, hash]);

    await tabs[0].click(BUTTON.leave);
    await tabs[0].page.reload();
    await tabs[0].loaded();
    assert.equal(instep('replay', 'verify', await tabs[0].download(BUTTON.downloadNewest)).hash, hash);
  });
}

test('a browser hosts for a native guest, which is sent the link in a message', async t => {
  const url = await serve(t);
  const tab = await Tab.open(await chromium(t), url, { bot: '', game: 'tactics' });
  await tab.click(BUTTON.twoPlayers);
  await tab.click(BUTTON.host);
  const bo = native(t, 'join', `come and play: ${url}#${(await tab.event('ticket')).ticket} at 8`, '--bot', '--console');
  await bo.event('started');
  bo.child.stdin.write('/speed 50\n');
  assert.equal((await bo.event('finished')).hash, (await tab.event('finished')).hash);
});

test('a host that reloads its lobby is found by the link that it has sent', async t => {
  const tab = await Tab.open(await chromium(t), await serve(t), { bot: '' });
  await tab.click(BUTTON.threePlayers);
  await tab.click(BUTTON.host);
  const { ticket } = await tab.event('ticket');
  const early = native(t, 'join', ticket, '--bot');
  await early.event('lobby');
  await tab.page.reload();
  const late = native(t, 'join', ticket, '--bot');
  const seats = await Promise.all([tab, early, late].map(async it => (await it.event('started')).seat));
  assert.deepEqual(seats.sort(), [0, 1, 2]);
});

test('a reload is seated again within 5 s', async t => {
  const ada = await host(t, await serve(t), '--players', 2);
  const tab = await guest(await chromium(t), ada.link);
  const { seat } = await tab.event('started');
  await during(ada, 60);
  assert.equal(new URL(tab.page.url()).hash, '');

  const reloaded = performance.now();
  await tab.page.reload();
  const back = await tab.event('started', it => it.at > reloaded);
  t.diagnostic(`seated after ${Math.round(back.at - reloaded)} ms`);
  assert.equal(back.seat, seat);
  assert.ok(back.at - reloaded < 5000);
  await during(tab, 60);
  assert.deepEqual(ada.all('desync'), []);
});

test('an injected desync is named in the page, and recovered from', async t => {
  const ada = await host(t, await serve(t), ...SHORT_MATCH, '--players', 2);
  const tab = await guest(await chromium(t), ada.link, { 'inject-desync': 100 });
  const [found, expected] = [await tab.event('desync'), await ada.event('desync')];
  assert.deepEqual([found.tick, found.seats, found.fields.length], [100, [1], 1]);
  assert.deepEqual(found.fields, expected.fields);
  assert.equal((await tab.event('finished')).hash, (await ada.event('finished')).hash);
});

// With a visible or a native player, its packets would wake the others in time.
test('two tabs of one name are two players, and play on when both are hidden', async t => {
  const [url, browser] = [await serve(t), await chromium(t)];
  const first = await Tab.open(browser, url, { bot: '' });
  await first.click(BUTTON.twoPlayers);
  await first.click(BUTTON.host);
  const tabs = [first, await guest(browser, `${url}#${(await first.event('ticket')).ticket}`)];
  assert.deepEqual(await Promise.all(tabs.map(async tab => (await tab.event('started')).seat)), [0, 1]);

  await browser.newPage();
  for (const tab of tabs) assert.equal(await tab.page.evaluate(() => document.hidden), true);
  const rate = ticksPerSecond(await during(first, 600));
  t.diagnostic(`${rate.toFixed(1)} ticks a second`);
  assert.ok(rate > 50);
  assert.deepEqual(first.all('left'), []);
});

test('a blackout of 1 s costs no seat', async t => {
  const ada = await host(t, await serve(t, { address: FAR }), '--players', 2);
  const tab = await guest(await chromium(t), ada.link);
  await during(ada, 60);
  await blackOut(1000);
  await during(ada, 300);
  assert.deepEqual([ada.all('left'), tab.all('dropped')], [[], []]);
});

test('a save that is dropped on the page goes on', async t => {
  const file = join(folder(), 'evening.save');
  const alone = native(t, 'host', '--bot', '--players', 1, '--name', 'player', '--stats', '--save', file);
  await alone.event('stats');
  alone.child.kill('SIGTERM');
  await once(alone.child, 'exit');

  const tab = await Tab.open(await chromium(t), await serve(t));
  await tab.drop(file);
  assert.ok((await tab.event('started')).tick > 30);
});

// A web host that knows nothing of instep, with the page in a folder.
async function plainHost(t, relay) {
  const server = createServer(({ url }, response) => {
    const name = new URL(url, 'http://host').pathname.replace('/games/instep/', '') || 'index.html';
    try {
      const body = name === 'relay.txt' ? relay : readFileSync(join(PAGE, name));
      const type = { '.html': 'text/html', '.js': 'text/javascript' }[extname(name)];
      response.writeHead(200, { 'content-type': type ?? 'application/octet-stream' }).end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/games/instep/`;
}

test('from a plain web host, it contacts nobody until asked, and then says that the relay is missing', async t => {
  const [url, asked] = [await plainHost(t, `\ufeff http://${NEAR}:81/\r\n`), []];
  const prepare = async page => {
    const session = await page.createCDPSession();
    session.on('Network.requestWillBeSent', it => asked.push(it.request.url));
    session.on('Network.webSocketCreated', it => asked.push(it.url));
    await session.send('Network.enable');
  };
  const tab = await Tab.open(await chromium(t), url, {}, { prepare });
  assert.equal(await tab.message(), undefined);
  await tab.frames(60);
  assert.deepEqual(asked.filter(it => !it.startsWith(url) && !it.startsWith('data:')), []);

  await tab.click(BUTTON.host);
  assert.match((await tab.event('error')).message, /the relay http:\/\/192.0.2.1:81\/ does not answer/);
});

test('without WebGL, the page says so', async t => {
  const tab = await Tab.open(await chromium(t, '--disable-3d-apis'), await serve(t));
  assert.match(await tab.message(), /needs WebGL/);
});

test('the page is at most 4 MB with gzip', t => {
  const files = readdirSync(PAGE, { recursive: true }).map(name => join(PAGE, name));
  const sizes = files.filter(file => statSync(file).isFile()).map(file => gzipSync(readFileSync(file)).length);
  const bytes = sizes.reduce((sum, size) => sum + size);
  t.diagnostic(`${bytes} bytes`);
  assert.ok(bytes <= 4e6);
});
