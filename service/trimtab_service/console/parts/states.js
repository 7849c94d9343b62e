// Loading, empty and failed, and the part of a page that passes through them.

import { fill, h } from "../dom.js";
import { icon } from "./icons.js";

export const skeleton = (rows = 4) =>
  h(
    ".skeleton",
    { role: "progressbar", "aria-label": "Loading" },
    Array.from({ length: rows }, () => h("div", h("i"), h("i"))),
  );

export const empty = (symbol, title, text, ...more) => h(".state", icon(symbol), h("h2", title), h("p", text), more);

export const failure = (error, retry) =>
  h(
    ".state.failed",
    { role: "alert" },
    icon("alert"),
    h("h2", "That didn't work"),
    h("p", error.message),
    retry && h("button", { onclick: () => retry() }, "Try again"),
  );

export const notice = (kind, ...text) =>
  h(`.notice.${kind}`, { role: kind === "down" ? "alert" : null }, icon("alert"), h("div", text));

/**
 * An element that shows `render(await fetch())` each time `load` is called.
 *
 * One request is under way at a time. Calls meanwhile come to one more, so a dragged slider can't flood the
 * server, and the last answer shown is always that of the last call.
 */
export function region(fetch, render, { failed = failure } = {}) {
  const element = h(".region", skeleton());
  let running, again;

  async function run() {
    element.setAttribute("aria-busy", true);
    do {
      again = false;
      try {
        fill(element, render(await fetch()));
      } catch (error) {
        if (!again) fill(element, failed(error, load));
        if (error.status === undefined) reportError(error); // our own fault, and not the server's refusal
      }
    } while (again);
    element.removeAttribute("aria-busy");
    running = null;
  }

  function load() {
    again = true;
    return (running ??= Promise.resolve().then(run));
  }

  return { element, load };
}
