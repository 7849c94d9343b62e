// The concepts that a rule raises and lowers.

import { link } from "../address.js";
import { h } from "../dom.js";
import { percent, signed, tone } from "../format.js";

// A key with a filter gets no labels.
export const labelOf = (edit) => (edit.text ? `“${edit.text}”` : edit.label || edit.concept);

const sizeOf = (edit) => edit.add || Math.log2(Math.max(edit.scale ?? 1, 1 / 32));

const amountOf = ({ add = 0, scale = 1 }) =>
  [add !== 0 && signed(add, Math.abs(add) < 0.1 ? 2 : 1), scale !== 1 && `×${scale.toFixed(2)}`]
    .filter(Boolean)
    .join(" ");

export const editChips = (edits) =>
  h(
    ".chips",
    edits.map((edit) => h(`span.chip.${tone(sizeOf(edit))}`, h("span", labelOf(edit)), h("b", amountOf(edit)))),
  );

export function editBars({ edits, unnamed }, { linked = false } = {}) {
  const longest = Math.max(...edits.map((edit) => Math.abs(sizeOf(edit))));
  const bar = (edit) =>
    h(
      `li.${tone(sizeOf(edit))}`,
      { style: { "--size": Math.abs(sizeOf(edit)) / longest }, title: labelOf(edit) },
      linked && edit.label
        ? h("a", { href: link("concepts", { id: edit.concept }) }, edit.label)
        : h("span", labelOf(edit)),
      h("b", amountOf(edit)),
    );
  const side = (name, chosen) =>
    h(
      "div",
      h("h3", name),
      chosen.length ? h("ul.bars", { "aria-label": name }, chosen.map(bar)) : h("p.muted", "None"),
    );
  if (!edits.length) {
    return unnamed > 0 && h("p.muted", "No concept names this move yet. It is solved again when concepts are learned.");
  }
  return h(
    "div",
    h(
      ".halves",
      side(
        "Raised",
        edits.filter((edit) => sizeOf(edit) > 0),
      ),
      side(
        "Lowered",
        edits.filter((edit) => sizeOf(edit) < 0),
      ),
    ),
    unnamed >= 0.005 &&
      h(
        "p.footnote",
        `${percent(unnamed)} of the move is ${edits.some((edit) => edit.text) ? "by phrase" : "unnamed"}.`,
      ),
  );
}
