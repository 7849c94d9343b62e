// Finding the right passage by other words, when the query doesn't bring it up.

import { h } from "../dom.js";
import { dialog } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { searchBox } from "../parts/lists.js";
import { region } from "../parts/states.js";
import { MARKS } from "./hit.js";

export function findPassage(api, filter, choose) {
  const words = searchBox("Describe the right passage", { oninput: () => found.load() });
  const row = (hit) =>
    h(
      "li",
      h("div", h("h3", hit.title.trim() || hit.id), h("p.passage", hit.text)),
      h(
        "button.small.mark.up",
        { "data-key": hit.id, onclick: () => (box.close(), choose(hit)) },
        icon("up"),
        MARKS.prefer.name,
      ),
    );
  const found = region(
    () => {
      const query = words.querySelector("input").value.trim();
      return query ? api.post("search", { query, filter, k: 5, rules: false, record: false }) : null;
    },
    (results) =>
      results ? h("ul.found", results.hits.map(row)) : h("p.muted", "Any words from it, or about it, will do."),
  );
  found.load();
  const box = dialog(
    "Find the right passage",
    h(".stack", words, found.element, h(".buttons", h("button", { onclick: () => box.close() }, "Cancel"))),
  );
}
