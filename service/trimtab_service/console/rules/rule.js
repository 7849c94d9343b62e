// One rule: what it asks, what it does, when it fires, and its history.

import { link } from "../address.js";
import { h } from "../dom.js";
import { ago, count } from "../format.js";
import { editBars } from "../parts/edits.js";
import { ask } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { badge } from "../parts/jobs.js";
import { card, heading } from "../parts/lists.js";
import { empty, notice, region } from "../parts/states.js";
import { acting } from "../parts/toasts.js";
import { AUTHOR, offerUndo, togglePause } from "./changes.js";
import { eventList } from "./history.js";
import { scopeForm } from "./scope.js";
import { titleOf } from "./tabs.js";
import { targetList, targetsOf } from "./targets.js";

export function rulePage(context) {
  const { api, can } = context;
  const id = context.params.id ?? "none";
  const reload = () => Promise.all([shown.load(), history?.load()]);
  const history = can.oversee ? eventList(context, id, () => shown.load()) : null;

  async function fetch() {
    const rule = await api.get(["rules", id]).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    return { rule, concept: rule?.concept && can.explain ? await api.get(["concepts", rule.concept]) : null };
  }

  async function changed(text) {
    await Promise.all([reload(), offerUndo(context, text, id, reload)]);
  }

  async function remove() {
    await api.delete(["rules", id], { author: AUTHOR });
    await changed("Rule deleted.");
  }

  // Who can't undo is asked first.
  const confirmRemoval = () =>
    ask("Delete this rule?", h("p", "Your key can't bring it back."), { verb: "Delete", danger: true, submit: remove });

  function render({ rule, concept }) {
    const past = history && card("History", null, history.element);
    if (!rule) return [empty("rules", "This rule is gone", "It was deleted, or its creation was undone."), past];
    const tryIt = link("search", { q: rule.query, filter: rule.filter && JSON.stringify(rule.filter) });
    const bars = editBars(rule, { linked: true });
    return [
      heading(
        titleOf(rule, concept?.label),
        h(
          "span.facts",
          badge(rule.state),
          h("span", `Fired ${count(rule.firings, "time")}`),
          h("span", "Made ", ago(rule.created_at), rule.author && ` by ${rule.author}`),
          h("code", id),
        ),
        rule.query && h("a.button", { href: tryIt }, icon("search"), "Try it"),
        h(
          "button",
          { "data-key": "pause", onclick: acting(() => togglePause(context, rule, reload)) },
          icon(rule.paused ? "play" : "pause"),
          rule.paused ? "Resume" : "Pause",
        ),
        h("button.down", { onclick: acting(can.oversee ? remove : confirmRemoval) }, "Delete"),
      ),
      rule.reason && notice("warning", `Suspended, because ${rule.reason}. It comes back by itself when that changes.`),
      h(
        ".columns",
        h(
          ".stack",
          targetsOf(rule).length > 0 &&
            card("What it asks", null, targetList(rule, new Map(Object.entries(rule.passages)))),
          bars && card("What it does", null, bars),
          past,
        ),
        card(
          "Scope",
          null,
          scopeForm(
            context,
            rule,
            concept?.label,
            async (changes) => (await api.patch(["rules", id], changes), changed("Rule changed.")),
          ),
        ),
      ),
    ];
  }

  const shown = region(fetch, render);
  reload();
  return h(".page", h("a.back", { href: link("rules") }, icon("left"), "Rules"), shown.element);
}
