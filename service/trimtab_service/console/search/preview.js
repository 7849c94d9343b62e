// What a rule would do, from a dry run, and saving it.

import { link } from "../address.js";
import { fill, h } from "../dom.js";
import { count, nameOf, number } from "../format.js";
import { editBars } from "../parts/edits.js";
import { choice, field } from "../parts/forms.js";
import { notice, region, skeleton } from "../parts/states.js";
import { acting } from "../parts/toasts.js";
import { AUTHOR, offerUndo } from "../rules/changes.js";
import { SCOPES } from "../rules/scope.js";
import { moveMap } from "./map.js";
import { rankings } from "./rankings.js";

const LISTED = 20;
const SOURCES = { rule: "another rule's query", guard: "a guard query", search: "a recent search" };

/** `draft()` gives the intent so far, or null. `close` drops the draft, and the other two tell of a change. */
export function preview(context, { draft, close, saved, undone }) {
  const { api } = context;
  const spared = new Set();
  let chosenScope; // left out until it is chosen, so that refining a rule keeps the scope that it has
  const scope = choice({ onchange: () => ((chosenScope = scope.value), update()) }, SCOPES);
  const note = h("input", { placeholder: "Why, for whoever reads it later", maxlength: 10_000 });
  const intent = () => ({
    ...draft(),
    scope: chosenScope,
    never_fire_for: [...spared],
    note: note.value || undefined,
    author: AUTHOR,
  });

  const effect = region(
    () => draft() && api.post("rules", { ...intent(), dry_run: true }),
    (rule) => rule && describe(rule),
    { failed: (error) => notice("down", error.message) },
  );
  const save = h("button.primary", { "aria-keyshortcuts": "s", onclick: acting(store) }, "Save rule");
  const element = h(
    "section.card.preview",
    { "aria-label": "Preview", hidden: true, tabindex: -1 },
    h("header", h("h2", "Preview"), h(".buttons", h("button.quiet", { onclick: close }, "Discard"), save)),
    effect.element,
    h(".halves", field("Fires on", scope), field("Note", note)),
  );

  async function store() {
    if (!draft()) return;
    const rule = await api.post("rules", intent());
    close();
    saved();
    await offerUndo(context, rule.refined ? "Rule refined." : "Rule saved.", rule.id, undone);
  }

  function update() {
    element.hidden = !draft();
    if (draft()) return effect.load();
    spared.clear();
    [chosenScope, scope.value, note.value] = [undefined, "similar", ""];
    fill(effect.element, skeleton());
  }

  function describe(rule) {
    const { report } = rule;
    scope.value = chosenScope ?? rule.scope;
    const refines =
      rule.refined &&
      h(
        "p.footnote",
        "This adds to ",
        h("a", { href: link("rule", { id: rule.id }) }, "the rule that this query has"),
        ".",
      );
    if (!report)
      return [
        notice("info", "This rule can be met. Its report draws on every document, so a key with a filter gets none."),
        refines,
      ];
    const tones = new Map(report.targets.map((target) => [target.id, target.wanted ? "up" : "down"]));
    const names = new Map([...report.before, ...report.after].map((entry) => [entry.id, nameOf(entry)]));
    return [
      refines,
      rankings(report, tones),
      editBars(rule),
      others(report),
      report.map && moveMap(report.map, names, tones),
    ];
  }

  function others({ affected, checked, unchecked }) {
    const toggle = (query, verb) =>
      h(
        "button.small",
        { "data-key": query, onclick: () => (spared.delete(query) || spared.add(query), update()) },
        verb,
      );
    const change = ({ entered, source }) =>
      `${entered.length ? `${entered.length} new in its top 10` : "reordered"} · ${SOURCES[source]}`;
    const known = count(checked, "other known query", "other known queries");
    const summary = affected.length
      ? `${number(affected.length)} of ${known} will change too.`
      : checked
        ? `No change to the ${known}.`
        : "No other queries are known yet.";
    return h(
      ".others",
      h("h3", "Other queries"),
      h(
        "p",
        summary,
        unchecked > 0 && ` It fires so widely that ${number(unchecked)} more weren't checked.`,
        affected.length > LISTED && ` These are the first ${LISTED}.`,
      ),
      h(
        "ul",
        affected
          .slice(0, LISTED)
          .map((other) =>
            h("li", h("span", other.query), h("small", change(other)), toggle(other.query, "Leave alone")),
          ),
        [...spared].map((query) => h("li", h("span", query), h("small", "left alone"), toggle(query, "Include"))),
      ),
    );
  }

  return { element, update, save };
}
