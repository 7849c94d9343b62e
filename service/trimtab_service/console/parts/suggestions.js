// Concepts to choose from, for the words being typed in a field.

import { h } from "../dom.js";
import { region } from "./states.js";

/** `find(words)` gives concepts. Choosing one empties the field. */
export function suggestions(input, find, choose) {
  const chip = (concept) =>
    h(
      "button.chip",
      { type: "button", "data-key": concept.id, onclick: () => (clear(), choose(concept)) },
      h("span", concept.label),
    );
  const { element, load } = region(
    () => (input.value.trim() ? find(input.value) : []),
    (concepts) =>
      concepts.length > 0 &&
      input.value.trim() &&
      h(".suggestions", h("h3", "Matching concepts"), h(".chips", concepts.map(chip))),
    { failed: (error) => h("p.footnote", error.message) },
  );
  function clear() {
    input.value = "";
    element.replaceChildren();
  }
  element.replaceChildren();
  input.addEventListener("input", load);
  return { element, clear };
}
