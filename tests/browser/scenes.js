// The steps that the tests and the measurements share.

import { execFileSync } from 'node:child_process';
import { Tab, native } from './players.js';

// Where the buttons are, on a screen of 1280 by 720.
export const BUTTON = {
  join: [450, 388],
  twoPlayers: [167, 294],
  threePlayers: [200, 294],
  host: [320, 340],
  leave: [36, 20],
  downloadResult: [557, 641],
  downloadNewest: [1180, 493],
};

// A bot that hosts through `relay`, with its link.
export async function host(t, relay, ...args) {
  const bot = native(t, 'host', '--bot', '--stats', '--relay', relay, ...args);
  return Object.assign(bot, { link: (await bot.event('ticket')).link });
}

// A tab that follows `link`, and in which a bot plays.
export async function guest(browser, link, parameters, options) {
  const tab = await Tab.open(browser, link, { bot: '', ...parameters }, options);
  await tab.click(BUTTON.join);
  await tab.event('ticket');
  return tab;
}

// The figures that `player` prints in the next `ticks`, with the last ones before them in front.
export async function during(player, ticks) {
  const from = performance.now();
  const first = await player.event('stats', it => it.at > from);
  const last = await player.event('stats', it => it.tick >= first.tick + ticks, 120_000 + ticks * 20);
  return player.all('stats').filter(it => it.at >= first.at && it.at <= last.at);
}

export function ticksPerSecond(stats) {
  return (stats.at(-1).tick - stats[0].tick) / (stats.at(-1).at - stats[0].at) * 1000;
}

// Has the kernel drop `percent` of the far link's packets, each way.
export function lose(percent) {
  const rule = percent ? `iifname "far" numgen random mod 10000 <= ${percent * 100 - 1} drop` : '';
  // They are dropped where they arrive: a sender would be told of it, and try again at once.
  const input = `flush ruleset
    table ip loss {
      chain arriving {
        type filter hook input priority 0
        ${rule}
      }
    }`;
  execFileSync('nft', ['-f', '-'], { input });
  execFileSync('ip', ['netns', 'exec', process.env.SERVER_SPACE, 'nft', '-f', '-'], { input });
}

export async function blackOut(ms) {
  lose(100);
  await new Promise(resolve => setTimeout(resolve, ms));
  lose(0);
}
