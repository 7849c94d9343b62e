// Watching background jobs.

import { h } from "../dom.js";
import { number } from "../format.js";

export const unfinished = (job) => job.state === "queued" || job.state === "running";

export const badge = (state) => h(`span.badge.${state}`, state);

export const progress = (job) =>
  h(
    ".progress",
    h(
      "span",
      job.state === "queued" ? "Waiting its turn" : job.stage || "Starting",
      job.total > 1 && ` · ${number(job.done)} of ${number(job.total)}`,
    ),
    h("progress", { "aria-label": "Progress", ...(job.total && { max: job.total, value: job.done }) }),
  );

/** Run `check` while the page is open and in view: soon again if it gives true, and otherwise now and then. */
export function poll(signal, check) {
  let timer;
  async function now() {
    if (signal.aborted) return;
    const soon = !document.hidden && (await check());
    clearTimeout(timer);
    timer = setTimeout(now, soon ? 700 : 3000);
  }
  now();
  return now;
}
