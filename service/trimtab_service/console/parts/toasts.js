// A word on what has just been done, or couldn't be.

import { fill, h } from "../dom.js";
import { icon } from "./icons.js";

/** It stays until it is dismissed or replaced, if it has an action or is an error. Otherwise it fades. */
export function toast(text, { failed = false, action } = {}) {
  const close = () => element.remove();
  const element = h(
    `.toast.${failed ? "failed" : action ? "" : "passing"}`,
    { onanimationend: (event) => event.animationName === "leave" && close() },
    icon(failed ? "alert" : "check"),
    h("span", text),
    action && h("button.small", { onclick: acting(action.run), "aria-keyshortcuts": "u" }, action.name),
    h("button.quiet.small", { onclick: close, "aria-label": "Dismiss" }, icon("cross")),
  );
  fill(document.getElementById("toasts"), element);
}

/** A button's handler that runs once at a time, and says so if it fails. */
export function acting(action) {
  let running = false;
  return async ({ currentTarget: button }) => {
    if (running) return;
    running = button.ariaBusy = true;
    try {
      await action();
    } catch (error) {
      toast(error.message, { failed: true });
    }
    running = button.ariaBusy = false;
  };
}
