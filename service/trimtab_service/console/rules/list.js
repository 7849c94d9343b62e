// The list of rules, a page at a time.

import { link, remember } from "../address.js";
import { fill, h } from "../dom.js";
import { ago, number } from "../format.js";
import { editChips } from "../parts/edits.js";
import { choice } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { badge } from "../parts/jobs.js";
import { PAGE, pager, searchBox, table } from "../parts/lists.js";
import { empty, notice, region } from "../parts/states.js";
import { acting } from "../parts/toasts.js";
import { AUTHOR, togglePause } from "./changes.js";
import { rulesHeading, titleOf } from "./tabs.js";

const STATES = { "": "Any state", active: "Active", paused: "Paused", suspended: "Suspended", expired: "Expired" };
const ORDERS = { newest: "Newest first", oldest: "Oldest first", firings: "Most fired first" };
const COLUMNS = [
  ["Query", "main"],
  ["Moves most", "wide.moves"],
  ["Scope", "wide"],
  ["State", ""],
  ["Firings", "number"],
  ["Changed", "wide.when"],
  [h("span.unseen", "Pause"), "action"],
];

export function rulesPage(context) {
  const { api, can, params, signal } = context;
  const view = {
    q: params.q ?? "",
    state: params.state ?? "",
    order: params.order ?? "newest",
    offset: Number(params.offset) || 0,
  };
  const change = (changes) => {
    Object.assign(view, { offset: 0 }, changes);
    remember({ ...view, offset: view.offset || null });
    list.load();
  };

  const row = (rule, title) => [
    [
      h("a", { href: link("rule", { id: rule.id }) }, title),
      (rule.reason || rule.note) && h("small", rule.reason ?? rule.note),
    ],
    editChips(rule.edits.slice(0, 1)),
    [rule.scope, rule.filter && h("span", { title: JSON.stringify(rule.filter) }, ", filtered")],
    badge(rule.state),
    number(rule.firings),
    ago(rule.updated_at),
    h(
      "button.quiet.small",
      {
        "aria-label": `${rule.paused ? "Resume" : "Pause"} ${title}`,
        title: rule.paused ? "Resume" : "Pause",
        "data-key": rule.id,
        onclick: acting(() => togglePause(context, rule, list.load)),
      },
      icon(rule.paused ? "play" : "pause"),
    ),
  ];

  const list = region(
    () => api.get("rules", { ...view, limit: PAGE }),
    ({ rules, total, labels }) => {
      const rows = rules.map((rule) => row(rule, titleOf(rule, labels[rule.concept])));
      if (rules.length) return [table(COLUMNS, rows), pager(view.offset, total, (offset) => change({ offset }))];
      if (total) return signal.aborted || change({}); // the last page has emptied
      if (view.q || view.state) return empty("search", "No rule matches", "Try other words, or another state.");
      return empty(
        "rules",
        "No rules yet",
        "Search for something that goes wrong, and mark the hits.",
        h("a.button.primary", { href: link("search") }, "Go to search"),
      );
    },
  );

  const switchAll = h("div");
  const paused = region(
    () => api.get(""),
    ({ rules_paused, rules }) => {
      const flip = async () => (await api.patch("rules", { paused: !rules_paused, author: AUTHOR }), paused.load());
      fill(
        switchAll,
        can.oversee &&
          (rules > 0 || rules_paused) &&
          h(
            "button",
            { "data-key": "all", onclick: acting(flip) },
            icon(rules_paused ? "play" : "pause"),
            rules_paused ? "Resume all" : "Pause all",
          ),
      );
      return rules_paused && notice("warning", "All rules are paused, so searches get the plain model's results.");
    },
    { failed: () => null }, // the list shows the same error
  );
  fill(paused.element);
  list.load();
  paused.load();

  return h(
    ".page",
    rulesHeading(context, "rules", switchAll),
    paused.element,
    h(
      ".toolbar",
      searchBox("Search queries, notes and authors", {
        value: view.q,
        oninput: ({ target }) => change({ q: target.value }),
      }),
      choice({ "aria-label": "State", onchange: ({ target }) => change({ state: target.value }) }, STATES, view.state),
      choice({ "aria-label": "Order", onchange: ({ target }) => change({ order: target.value }) }, ORDERS, view.order),
    ),
    list.element,
  );
}
