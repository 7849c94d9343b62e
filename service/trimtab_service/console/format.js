// Numbers, times and names, as they are shown.

import { h } from "./dom.js";

const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const UNITS = { year: 31_536_000, month: 2_592_000, day: 86_400, hour: 3600, minute: 60 };

export const number = (n) => n.toLocaleString("en");
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

export function signed(n, digits = 2) {
  const size = Math.abs(n).toFixed(digits);
  return `${Number(size) === 0 ? "" : n < 0 ? "−" : "+"}${size}`;
}

export function ago(timestamp) {
  const date = new Date(timestamp);
  const seconds = (date - Date.now()) / 1000;
  const [unit, size] = Object.entries(UNITS).find(([, size]) => Math.abs(seconds) >= size) ?? [];
  const words = unit ? RELATIVE.format(Math.round(seconds / size), unit) : "just now";
  return h("time", { datetime: timestamp, title: date.toLocaleString() }, words);
}

/** What to call a passage, many of which have no title. */
export const nameOf = (passage) => passage.title.trim() || passage.text.slice(0, 120).trim() || passage.id;

/** The colour of an amount: "up" or "down". */
export const tone = (n) => (n > 0 ? "up" : n < 0 ? "down" : "");
