// Places tasks on a timeline. It is arithmetic only, and knows nothing of the page.

import { naturally, preciseTime } from "./format.js";
/** @import { Span } from "./types.js" */

/**
 * A task's place. left and width are shares of the whole width. A bar that is clipped starts after its task did.
 * @typedef {{span: Span, lasted: number, clipped: boolean, start: number, end: number, left: number, width: number, track: number, label: string}} Bar
 * @typedef {{node: string, tracks: number, bars: Bar[]}} Lane
 */

/** A pause is cut out when it is this many times longer than all the work on show. */
const LONG_PAUSE = 2;
/** What is left of such a pause, as a share of that work. */
const CUT_WIDTH = 0.03;

/**
 * @param {Span[]} spans at least one
 * @returns {{bars: Bar[], lanes: Lane[], cuts: number[], from: number, to: number, extent: number}}
 *   bars are in order of start; cuts are where pauses were taken out; extent is the milliseconds that the width stands for
 */
export function layOut(spans) {
  const shorten = shortener(spans.map((span) => span.shard));
  const times = spans.map((span) => ({ span, start: preciseTime(span.start), end: preciseTime(span.end) }));
  const edge = leftEdge(times);
  const bars = times
    .map(({ span, start, end }) => ({
      span, lasted: end - start, clipped: start < edge, start: Math.max(start, edge), end, left: 0, width: 0, track: 0, label: shorten(span.shard),
    }))
    .sort((a, b) => a.start - b.start);

  const from = bars[0].start;
  let to = from;
  const pauses = bars.map((bar) => {
    const pause = Math.max(0, bar.start - to);
    to = Math.max(to, bar.end);
    return pause;
  });
  const work = Math.max(0.001, to - from - pauses.reduce((sum, pause) => sum + pause));

  // Without the cuts, an hour between two jobs would leave each less than a pixel.
  const cuts = [];
  let origin = from;
  for (const [i, bar] of bars.entries()) {
    if (pauses[i] > LONG_PAUSE * work) {
      origin += pauses[i] - CUT_WIDTH * work;
      cuts.push(bar.start - origin - CUT_WIDTH * work / 2);
    }
    bar.left = bar.start - origin;
  }
  const extent = Math.max(work, to - origin);
  for (const bar of bars) {
    bar.left /= extent;
    bar.width = (bar.end - bar.start) / extent;
  }
  return { bars, lanes: intoLanes(bars), cuts: cuts.map((cut) => cut / extent), from, to, extent };
}

/**
 * The earliest time worth showing. One straggler of nine seconds among tasks of a
 * millisecond would otherwise take the whole width.
 * @param {{start: number, end: number}[]} times
 */
function leftEdge(times) {
  const ends = times.map(({ end }) => end), first = Math.min(...ends), last = Math.max(...ends);
  const median = times.map(({ start, end }) => end - start).sort((a, b) => a - b)[times.length >> 1];
  return first - Math.max(last - first, 3 * median);
}

/** Gives each node a lane, with as many tracks as it ran tasks at once. @param {Bar[]} bars in order of start */
function intoLanes(bars) {
  const lanes = [...Map.groupBy(bars, (bar) => bar.span.node)].map(([node, own]) => {
    /** @type {number[]} */
    const busyUntil = [];
    for (const bar of own) {
      const free = busyUntil.findIndex((end) => end <= bar.start);
      bar.track = free < 0 ? busyUntil.length : free;
      busyUntil[bar.track] = bar.end;
    }
    return { node, tracks: busyUntil.length, bars: own };
  });
  return lanes.sort((a, b) => naturally(a.node, b.node));
}

/**
 * A bar has room for a few characters. Where shards are numbered, the number tells them apart.
 * @param {string[]} names
 * @returns {(name: string) => string}
 */
function shortener(names) {
  const number = (/** @type {string} */ name) => /(\d+)\D*$/.exec(name)?.[1].replace(/^0+(?=\d)/, "") ?? name;
  return new Set(names.map(number)).size === new Set(names).size ? number : (name) => name;
}

/** The longest round duration, 1, 2 or 5 of a power of ten, within a limit. @param {number} limit */
export function roundDuration(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((n) => n * power <= limit) ?? 1);
}
