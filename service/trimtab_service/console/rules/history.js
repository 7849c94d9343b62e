// The audit log, of one rule or of all.

import { link } from "../address.js";
import { h } from "../dom.js";
import { ago } from "../format.js";
import { icon } from "../parts/icons.js";
import { PAGE } from "../parts/lists.js";
import { empty, region } from "../parts/states.js";
import { acting } from "../parts/toasts.js";
import { changesIntent, undo } from "./changes.js";
import { rulesHeading, titleOf } from "./tabs.js";

function differences({ before, after }) {
  if (!before || !after) return "";
  const said = (name) => {
    if (name === "paused") return after.paused ? "paused" : "resumed";
    return name === "scope" ? `scope ${before.scope} → ${after.scope}` : name.replaceAll("_", " ");
  };
  return Object.keys(after)
    .filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]))
    .map(said)
    .join(", ");
}

export function eventList(context, rule, then) {
  let limit = PAGE;
  const list = region(
    () => context.api.get("audit", { rule, limit }),
    ({ events }) => {
      if (!events.length)
        return empty("clock", "Nothing has happened yet", "Each change to a rule is listed here, and can be undone.");
      // Only a rule's latest change can be undone.
      const latest = new Map(
        events
          .filter(changesIntent)
          .toReversed()
          .map((event) => [event.rule, event]),
      );
      const entry = (event) => {
        const intent = event.after ?? event.before;
        const reverse = () => undo(context, event, () => Promise.all([list.load(), then?.()]));
        return h(
          "li",
          h(
            "div",
            h(
              "p",
              h("b", event.action),
              !rule &&
                event.rule &&
                h("a", { href: link("rule", { id: event.rule }) }, intent ? titleOf(intent) : event.rule),
            ),
            h(
              "small",
              [differences(event), event.author && `by ${event.author}`].filter(Boolean).map((text) => `${text} · `),
              ago(event.time),
            ),
          ),
          latest.get(event.rule) === event &&
            h("button.small", { "data-key": `undo ${event.rule}`, onclick: acting(reverse) }, icon("undo"), "Undo"),
        );
      };
      return [
        h("ol.events", { "aria-label": "Changes" }, events.map(entry)),
        events.length === limit &&
          h("button.more", { "data-key": "older", onclick: () => ((limit += PAGE), list.load()) }, "Show older"),
      ];
    },
  );
  return list;
}

export function historyPage(context) {
  const list = eventList(context);
  list.load();
  return h(".page", rulesHeading(context, "history"), h(".card", list.element));
}
