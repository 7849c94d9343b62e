// A report's two rankings side by side, with a line from each document's old place to its new one.

import { h, svg } from "../dom.js";
import { nameOf } from "../format.js";
import { movement } from "./hit.js";

const [ROW, GAP] = [24, 36]; // as in search.css

export function rankings({ before, after }, tones) {
  const height = ROW * Math.max(before.length, after.length);
  const y = (rank) => Math.min(ROW * ((rank ?? Infinity) - 0.5), height + ROW);
  const thread = (id, from, to) =>
    svg(`path.${tones.get(id) ?? ""}`, {
      d: `M0 ${y(from)}C${GAP / 2} ${y(from)} ${GAP / 2} ${y(to)} ${GAP} ${y(to)}`,
    });
  const stays = new Set(after.map((entry) => entry.id));
  const column = (name, entries, note) =>
    h(
      "div",
      h("h3", name),
      h(
        "ol",
        { "aria-label": name },
        entries.map((entry, i) =>
          h(
            `li.${tones.get(entry.id) ?? ""}.${stays.has(entry.id) ? "" : "leaves"}`,
            { title: nameOf(entry), "data-id": entry.id },
            h("b", i + 1),
            h("span", nameOf(entry)),
            note(entry, i + 1),
          ),
        ),
      ),
    );
  // Of the documents that enter or leave, only the marked ones get a line, or there would be a thicket.
  const threads = [
    before.map((entry, i) => !stays.has(entry.id) && tones.has(entry.id) && thread(entry.id, i + 1, entry.other)),
    after.map(
      (entry, i) =>
        (tones.has(entry.id) || (entry.other ?? Infinity) <= before.length) && thread(entry.id, entry.other, i + 1),
    ),
  ];
  return h(
    ".rankings",
    column(
      "Before",
      before,
      (entry, rank) =>
        !stays.has(entry.id) && (entry.other ? movement(rank, entry.other) : h("span.movement.down", "out")),
    ),
    svg("svg", { width: GAP, height, "aria-hidden": true }, threads),
    column("After", after, (entry, rank) => movement(entry.other, rank)),
  );
}
