// The rules that fired on a search, and those that nearly did.

import { link } from "../address.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { editChips } from "../parts/edits.js";
import { card } from "../parts/lists.js";

const LISTED = 8;

export function firedRules({ explanation, rules_applied }, can) {
  const fired = explanation?.rules ?? rules_applied.map((id) => ({ id, edits: [], pin: [], hide: [] }));
  const missed = explanation?.near_misses ?? [];
  if (!fired.length && !missed.length) return null;
  const name = ({ id, query }) =>
    h(can.correct ? "a" : "span", { href: can.correct && link("rule", { id }) }, query ?? id);
  const placing = ({ pin, hide }) =>
    [pin.length && `pins ${pin.length}`, hide.length && `hides ${hide.length}`].filter(Boolean).join(", ");
  return card(
    "Rules",
    null,
    h(
      "ul.fired",
      fired
        .slice(0, LISTED)
        .map((rule) =>
          h(
            "li",
            h("div", name(rule), h("span.badge.active", "fired"), h("small", placing(rule))),
            editChips(rule.edits.slice(0, 4)),
          ),
        ),
      fired.length > LISTED && h("li.muted", `${count(fired.length - LISTED, "more rule")} fired.`),
      missed.map((rule) =>
        h("li", h("div", name(rule), h("span.badge", "didn't fire")), h("small", `Because ${rule.reason}.`)),
      ),
    ),
  );
}
