// Sliders that make a `steer` list: one for each concept or phrase.

import { fill, h } from "../dom.js";
import { signed, tone } from "../format.js";
import { labelOf } from "./edits.js";
import { icon } from "./icons.js";
import { suggestions } from "./suggestions.js";

/** Each slider sets an `add` of up to `reach` either way. `find(words)` gives concepts to choose from. */
export function steering({ reach, find, onchange }) {
  const rows = new Map();
  const list = h("ul.sliders");
  const phrase = h("input", {
    placeholder: "A phrase or a concept",
    "aria-label": "Steer by a phrase",
    required: true,
    pattern: ".*\\S.*",
    autocomplete: "off",
  });
  const matching = suggestions(phrase, find, (concept) => include({ concept: concept.id, label: concept.label }, 1));

  function onsubmit(event) {
    event.preventDefault();
    const text = phrase.value.trim();
    matching.clear();
    include({ text }, Number(event.submitter.value), { focus: false });
  }

  const element = h(
    ".steering",
    list,
    h(
      "form.phrase",
      { onsubmit },
      phrase,
      h("button", { value: 1 }, icon("up"), "Toward"),
      h("button", { value: -1 }, icon("down"), "Away"),
    ),
    matching.element,
  );

  function row(item, removable) {
    const id = item.concept ?? `"${item.text}`;
    if (rows.has(id)) return rows.get(id);
    const label = labelOf(item);
    const moved = (add) => (set(add), onchange());
    const slider = h("input", {
      type: "range",
      min: -reach,
      max: reach,
      step: 0.1,
      "aria-label": label,
      oninput: () => moved(slider.valueAsNumber),
      ondblclick: () => moved(0),
    });
    const amount = h("b");
    const remove = () => (rows.delete(id), line.remove(), phrase.focus(), onchange());
    const line = h(
      "li",
      h("span", { title: label }, label),
      slider,
      amount,
      removable &&
        h("button.quiet.small", { type: "button", "aria-label": `Remove ${label}`, onclick: remove }, icon("cross")),
    );
    function set(add) {
      slider.value = add;
      amount.textContent = signed(add, 1);
      line.className = tone(add);
      line.style.setProperty("--at", add / reach);
    }
    set(0);
    list.append(line);
    return rows.set(id, { item, slider, set }).get(id);
  }

  function include(item, add, { focus = true } = {}) {
    const { slider, set } = row(item, true);
    set(add);
    if (focus) slider.focus();
    onchange();
  }

  return {
    element,
    include,
    /** Start again, with a slider at rest for each of these concepts. */
    offer(concepts) {
      rows.clear();
      fill(list);
      concepts.forEach(({ concept, label }) => row({ concept, label }, false));
    },
    value: () =>
      [...rows.values()].map(({ item, slider }) => ({ ...item, add: slider.valueAsNumber })).filter(({ add }) => add),
  };
}
