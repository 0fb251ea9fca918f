// Numbers and times as people read them.

const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const timeOfDay = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const dayAndTime = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

/** Orders node2 before node10. */
export const naturally = new Intl.Collator("en", { numeric: true }).compare;

export const count = whole.format;
export const compact = short.format;

/** @param {number} n @param {string} noun */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number | null | undefined} share */
export const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(2)}%`);

/** Never rounds some to none or to all. @param {number} part from 0 to 1 */
export const share = (part) => (part > 0 && part < 0.01 ? "<1%" : part > 0.99 && part < 1 ? ">99%" : `${Math.round(100 * part)}%`);

/**
 * A quantity in a column's own units, which may be of any size.
 * @param {number | null | undefined} value
 * @param {number} [digits]
 * @param {boolean} [useGrouping] false for what may be a year or a code
 */
export function amount(value, digits = 4, useGrouping = true) {
  if (value == null) return "–";
  const size = Math.abs(value), plain = size === 0 || (size >= 1e-3 && size < 1e7);
  return plain ? value.toLocaleString("en", { maximumSignificantDigits: digits, useGrouping }) : value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
}

/** A file's name that starts a message keeps its case. @param {string} text */
export const capitalised = (text) => (/^\S*\.\w/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1));

/** A parameter's name in words. @param {string} name */
export const spaced = (name) => name.replaceAll("_", " ");

/** @param {import("./types.js").Value} value */
export const setting = (value) => String(typeof value === "number" && !Number.isInteger(value) ? +value.toPrecision(4) : value);

/** @param {number} size */
export function bytes(size) {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(size || 1) / 10));
  return `${threeDigits.format(size / 1024 ** power)} ${units[power]}`;
}

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.round(ms / 1000), minutes = Math.floor(seconds / 60), hours = Math.floor(minutes / 60);
  if (ms < 999.5) return `${threeDigits.format(Math.max(0, ms))} ms`;
  if (ms < 9950) return `${+(ms / 1000).toFixed(1)} s`;
  if (seconds < 60) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  if (hours < 24) return `${hours} h ${minutes % 60} min`;
  return `${count(Math.floor(hours / 24))} d ${hours % 24} h`;
}

/** The time of day, with the date unless it is today. @param {string | number} time */
export function clock(time) {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? timeOfDay : dayAndTime).format(date);
}

/**
 * Reads an RFC 3339 time. Date.parse alone drops the fraction of a millisecond, which is
 * all of a short task.
 * @param {string} time
 * @returns {number} milliseconds since 1970
 */
export function preciseTime(time) {
  const fraction = /\.\d+/.exec(time)?.[0] ?? "";
  return Date.parse(time.replace(fraction, "")) + 1000 * Number(fraction);
}

/**
 * Counts items by state, as in "2 running · 1 failed".
 * @param {{state: string}[]} items
 * @param {string[]} states those to mention
 */
export function tally(items, states) {
  return states.flatMap((state) => {
    const n = items.filter((item) => item.state === state).length;
    return n > 0 ? [`${count(n)} ${state}`] : [];
  });
}

/** Paths tend to differ at the end, which is what a narrow label would cut off. @param {string} name */
export const lastPart = (name) => /^(?:\/|[A-Z]:\\).*?([^/\\]+)[/\\]?$/.exec(name)?.[1] ?? name;
