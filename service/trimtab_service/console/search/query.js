// Asking: the query, its filter, and what the page shows until there is one.

import { h } from "../dom.js";
import { field } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { searchBox } from "../parts/lists.js";
import { empty } from "../parts/states.js";

const KEYS = [
  [["/"], "search"],
  [["↓", "j", "k"], "move among hits"],
  [["h"], "should be higher"],
  [["w"], "wrong"],
  [["s"], "save"],
  [["u"], "undo"],
];

export function queryForm({ collection }, search) {
  const box = searchBox(`Search ${collection}`, {
    "data-first": true,
    required: true,
    pattern: "[\\s\\S]*\\S[\\s\\S]*",
    onkeydown: toHits,
  });
  const query = box.querySelector("input");
  const filter = h("input.code", { placeholder: '{"lang": "en", "year": {"$gte": 2020}}', spellcheck: "false" });
  const filtering = h("div", { hidden: true }, field("Filter on metadata", filter));
  const toggle = h(
    "button",
    { type: "button", "aria-expanded": false, onclick: () => reveal(filtering.hidden, true) },
    icon("filter"),
    h("span", "Filter"),
  );
  const submit = () => query.value.trim() && search(query.value, filter.value.trim());

  function reveal(open, byHand) {
    filtering.hidden = !open;
    toggle.ariaExpanded = open;
    if (open && byHand) filter.focus();
    if (!open && filter.value) {
      filter.value = ""; // a filter out of sight would be a trap
      submit();
    }
  }

  function toHits(event) {
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    document.querySelector(".hits > li")?.focus();
  }

  const onsubmit = (event) => (event.preventDefault(), submit());
  return {
    element: h(
      "form.query",
      { role: "search", onsubmit },
      h(".row", box, toggle, h("button.primary", "Search")),
      filtering,
    ),
    set(text, filterText) {
      [query.value, filter.value] = [text, filterText];
      reveal(Boolean(filterText));
    },
  };
}

export const welcome = ({ can }) =>
  empty(
    "search",
    "Try a query that goes wrong",
    can.correct
      ? "Mark the passage that should be higher, mark the one that is wrong, and save. The rule covers rewordings too."
      : "See what it finds, and steer it toward or away from a phrase.",
    can.correct &&
      h(
        "ul.keys",
        KEYS.map(([keys, does]) =>
          h(
            "li",
            keys.map((key) => h("kbd", key)),
            does,
          ),
        ),
      ),
  );
