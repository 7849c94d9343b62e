// Headings, tables and paging.

import { h } from "../dom.js";
import { number } from "../format.js";
import { icon } from "./icons.js";

export const PAGE = 50;

export const heading = (title, text, ...actions) =>
  h("header.heading", h("div", h("h1", title), text && h("p.muted", text)), h(".buttons", actions));

export const card = (title, extra, ...content) =>
  h("section.card", { "aria-label": title }, h("header", h("h2", title), extra), content);

export const searchBox = (label, attributes) =>
  h(
    ".searchbox",
    icon("search"),
    h("input", { type: "search", placeholder: label, "aria-label": label, autocomplete: "off", ...attributes }),
  );

/** `columns` are pairs of a heading and the cells' classes, such as `["Firings", "number.wide"]`. */
export const table = (columns, rows) =>
  h(
    ".table",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          columns.map(([name, kind]) => h(`th.${kind}`, { scope: "col" }, name)),
        ),
      ),
      h(
        "tbody",
        rows.map((cells) =>
          h(
            "tr",
            cells.map((cell, i) => h(`td.${columns[i][1]}`, cell)),
          ),
        ),
      ),
    ),
  );

export function pager(offset, total, move) {
  const step = (name, symbol, to, disabled) =>
    h(
      "button.small",
      { type: "button", "aria-label": name, "data-key": name, disabled, onclick: () => move(to) },
      icon(symbol),
    );
  return (
    total > PAGE &&
    h(
      ".pager",
      h("span.muted", `${number(offset + 1)}–${number(Math.min(offset + PAGE, total))} of ${number(total)}`),
      step("Previous page", "left", Math.max(0, offset - PAGE), offset === 0),
      step("Next page", "right", offset + PAGE, offset + PAGE >= total),
    )
  );
}
