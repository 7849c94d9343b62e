// Forms, and the dialogs that hold them.

import { parse, Refusal } from "../api.js";
import { fill, h } from "../dom.js";
import { notice } from "./states.js";

export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));

export const choice = (attributes, options, chosen) =>
  h(
    "select",
    attributes,
    Object.entries(options).map(([value, name]) => h("option", { value, selected: value === chosen }, name)),
  );

/** A form that awaits `submit(formData)` once at a time. What is refused keeps its input, and gets the reason. */
export function form(name, submit, fields, buttons) {
  const problem = h(".problem");
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = true;
    fill(problem);
    try {
      await submit(new FormData(element));
    } catch (error) {
      fill(problem, notice("down", error.message));
      element.lastChild.scrollIntoView({ block: "nearest" });
    }
    element.ariaBusy = false;
  }
  const element = h(`form.${name}`, { onsubmit }, fields, problem, buttons && h(".buttons", buttons));
  return element;
}

export function dialog(title, ...content) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() }, h("h2", title), content);
  document.body.append(element);
  element.showModal();
  addEventListener("hashchange", () => element.close(), { once: true });
  return element;
}

/** A dialog that closes once `submit` has worked. */
export function ask(title, fields, { verb, submit, danger = false }) {
  const buttons = [
    h("button", { type: "button", onclick: () => box.close() }, "Cancel"),
    h(danger ? "button.danger" : "button.primary", verb),
  ];
  const box = dialog(
    title,
    form("stack", async (data) => (await submit(data), box.close()), fields, buttons),
  );
}

export function filterFrom(text) {
  try {
    return text.trim() ? parse(text) : null;
  } catch {
    throw new Refusal('The filter is not valid JSON. Write it like {"lang": "en"}.', 422);
  }
}
