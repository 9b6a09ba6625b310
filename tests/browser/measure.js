// The figures of docs/browser.md: `tests/browser/run measure.js NAME…`, on an idle machine.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FAR, chromium, folder, instep, serve } from './players.js';
import { blackOut, during, guest, host, lose, ticksPerSecond } from './scenes.js';

const mean = values => values.reduce((sum, value) => sum + value) / values.length;
const print = row => console.log(JSON.stringify(row, (_, it) => typeof it === 'number' ? +it.toFixed(2) : it));
const TICKS = Number(process.env.TICKS ?? 3600);

// What has crossed the far link, in IP packets: bytes down and up, as the player sees them.
function farBytes() {
  const line = readFileSync('/proc/net/dev', 'utf8').match(/far:(.*)/)[1].trim().split(/\s+/).map(Number);
  const ETHERNET_BYTES = 14;
  return [line[0] - line[1] * ETHERNET_BYTES, line[8] - line[9] * ETHERNET_BYTES];
}

const cases = {
  async hidden(t) {
    const [ada, browser] = [await host(t, await serve(t), '--players', 2), await chromium(t)];
    const tab = await guest(browser, ada.link);
    await tab.event('started');
    await browser.newPage();
    const stats = await during(ada, 6 * 60 * 60);
    const isHidden = await tab.page.evaluate(() => document.hidden);
    print({ case: 'hidden', isHidden, drops: ada.all('left').length, rate: ticksPerSecond(stats), lastMinute: ticksPerSecond(stats.slice(-60)) });
  },

  // A tab behind the far link, and a native host beside the relay.
  async delay(t) {
    const ada = await host(t, await serve(t, { address: FAR }), '--players', 2);
    const tab = await guest(await chromium(t), ada.link);
    for (const loss of [0, 2]) {
      lose(loss);
      // The delay remembers 24 s.
      await during(ada, 1800);
      const [before, began] = [farBytes(), performance.now()];
      const both = await Promise.all([ada, tab].map(player => during(player, TICKS)));
      const [down, up] = farBytes().map((bytes, way) => (bytes - before[way]) / (performance.now() - began) * 1000);
      const stalled = stats => (stats.at(-1).stalled_ticks - stats[0].stalled_ticks) / (stats.at(-1).tick - stats[0].tick) * 100;
      const roundTrip = mean(both[1].map(it => it.peers[0].round_trip_ms));
      print({ case: 'delay', loss, roundTrip, delays: both.map(stats => mean(stats.map(it => it.delay))), stalledPercent: both.map(stalled), down, up });
    }
    for (let count = 0; count < 5; count++) {
      await blackOut(1000);
      await during(ada, 300);
    }
    print({ case: 'blackouts', count: 5, drops: ada.all('left').length });
  },

  // The page's thread, while four bots fight defense's boss and one of them is the tab.
  async frame(t) {
    const replay = join(folder(), 'before-the-boss.replay');
    instep('demo', '--game', 'defense', '--seed', 1, '--max-ticks', 56_000, '--record', replay);
    const ada = await host(t, await serve(t), '--resume', replay, '--local', 3);
    // A processor that stands in for the GPU would manage only a few frames a second.
    const prepare = page => page.evaluateOnNewDocument(() => WebGL2RenderingContext.prototype.drawElements = () => {});
    const tab = await guest(await chromium(t), ada.link, {}, { scale: 0.5, prepare });
    await during(tab, 120);
    const session = await tab.page.createCDPSession();
    await session.send('Performance.enable', { timeDomain: 'threadTicks' });
    const busy = async () => (await session.send('Performance.getMetrics')).metrics.find(it => it.name === 'TaskDuration').value * 1000;
    await tab.page.evaluate(() => {
      const count = () => (globalThis.frameCount = (globalThis.frameCount ?? 0) + 1, requestAnimationFrame(count));
      count();
    });
    const before = await busy();
    const stats = await during(tab, 900);
    const [ms, frames] = [await busy() - before, await tab.page.evaluate(() => globalThis.frameCount)];
    print({ case: 'frame', msPerFrame: ms / frames, frames, ticks: stats.at(-1).tick - stats[0].tick });
  },
};

for (const name of process.argv.slice(2)) {
  const endings = [];
  await cases[name]({ after: ending => endings.push(ending) });
  for (const ending of endings) await ending();
}
