// The passages that a rule wants higher and lower.

import { h } from "../dom.js";
import { icon } from "../parts/icons.js";

const SIDES = {
  prefer: ["Should be higher", "up"],
  pin: ["Pinned", "up"],
  avoid: ["Wrong", "down"],
  hide: ["Hidden", "down"],
};

/** Each as `{side, id, text}`. The API gives a target as a bare id or an object. */
export const targetsOf = (intent) =>
  Object.keys(SIDES).flatMap((side) =>
    (intent[side] ?? []).map((target) => ({ side, ...(typeof target === "string" ? { id: target } : target) })),
  );

/** `passages` has the text of documents, by id. */
export const targetList = (intent, passages) =>
  h(
    "ul.targets",
    targetsOf(intent).map(({ side, id, text }) => {
      const [name, tone] = SIDES[side];
      return h(
        `li.${tone}`,
        h("header", h("b", icon(tone), name), id && h("code", id)),
        h("p.passage", text ?? passages.get(id)),
      );
    }),
  );
