// Reviewing what a mining job proposes, and accepting some of it.

import { link } from "../address.js";
import { fill, h } from "../dom.js";
import { ago, count, number } from "../format.js";
import { editChips } from "../parts/edits.js";
import { card, PAGE, pager } from "../parts/lists.js";
import { empty, region } from "../parts/states.js";
import { acting, toast } from "../parts/toasts.js";
import { titleOf } from "./tabs.js";
import { targetList, targetsOf } from "./targets.js";

const CONCEPT_RULES = "concept rules"; // they were learned together, and so are taken or left together

export function review({ api }, { result: mined, created_at }) {
  const broad = mined.rules.filter((rule) => rule.scope === "concept");
  const repairs = mined.rules.filter((rule) => rule.scope !== "concept");
  const waiting = new Set([...(broad.length ? [CONCEPT_RULES] : []), ...repairs]);
  const chosen = new Set(waiting);
  const [list, buttons] = [h("div"), h(".buttons")];
  let offset = 0;

  async function accept() {
    const taken = [...chosen];
    const single = taken.filter((item) => item !== CONCEPT_RULES);
    // Mining again replaces concept rules, but a repair never replaces a rule that its query has got since.
    const answers = [
      chosen.has(CONCEPT_RULES) && (await api.post("rules/import", { rules: broad })),
      single.length && (await api.post("rules/import", { rules: single }, { replace: false })),
    ].filter(Boolean);
    const sum = (read) => answers.reduce((total, answer) => total + read(answer), 0);
    const [stored, kept, suspended] = [
      sum((a) => a.created + a.changed),
      sum((a) => a.unchanged),
      sum((a) => a.suspended.length),
    ];
    toast(
      [
        `${count(stored, "rule")} stored.`,
        kept && `${number(kept)} there already.`,
        suspended && `${number(suspended)} can't be met, and arrived suspended.`,
      ]
        .filter(Boolean)
        .join(" "),
    );
    taken.forEach((item) => (waiting.delete(item), chosen.delete(item)));
    draw();
  }
  const onAccept = acting(accept);

  function drawButtons() {
    const size = chosen.size + (chosen.has(CONCEPT_RULES) ? broad.length - 1 : 0);
    const all = chosen.size === waiting.size;
    const flip = () => (all ? chosen.clear() : waiting.forEach((item) => chosen.add(item)), draw());
    fill(
      buttons,
      waiting.size > 0 && [
        h("button.quiet.small", { "data-key": "all", onclick: flip }, all ? "Select none" : "Select all"),
        h("button.primary.small", { disabled: !size, onclick: onAccept }, `Accept ${count(size, "rule")}`),
      ],
    );
  }

  function entry(item, name, details) {
    const onchange = () => (chosen.delete(item) || chosen.add(item), drawButtons());
    const box = h("input", {
      type: "checkbox",
      checked: chosen.has(item) || !waiting.has(item),
      disabled: !waiting.has(item),
      onchange,
    });
    return h("li", h("label", box, h("span", name), !waiting.has(item) && h("span.badge.active", "accepted")), details);
  }

  function passages(rule) {
    const ids = targetsOf(rule)
      .map((target) => target.id)
      .filter(Boolean);
    const text = async (id) => [
      id,
      await api.get(["documents", id]).then(
        (d) => [d.title, d.text.slice(0, 1000)].filter(Boolean).join(" · "),
        (error) => error.message,
      ),
    ];
    const shown = region(
      () => Promise.all(ids.map(text)),
      (texts) => targetList(rule, new Map(texts)),
    );
    return h(
      "details",
      { ontoggle: ({ target }) => target.open && shown.load() },
      h("summary", count(targetsOf(rule).length, "passage")),
      shown.element,
    );
  }

  function draw() {
    drawButtons();
    fill(
      list,
      h(
        "ul.proposals",
        broad.length > 0 && entry(CONCEPT_RULES, count(broad.length, "concept rule"), strongest(broad, mined.labels)),
        repairs.slice(offset, offset + PAGE).map((rule) => entry(rule, rule.query, passages(rule))),
      ),
      pager(offset, repairs.length, (to) => ((offset = to), draw())),
    );
  }

  draw();
  const nothing = empty(
    "check",
    "Nothing to propose",
    mined.false_retrievals ? "No new rule can mend these cases." : "Every judged pair is in the right order already.",
  );
  return h(
    ".columns",
    card("Proposed rules", buttons, mined.rules.length ? list : nothing),
    h(".stack", findings(mined, created_at), culprits(mined)),
  );
}

/** A taste of the concept rules, which are too many to read. */
function strongest(rules, labels) {
  const size = ({ edits = [] }) => Math.hypot(...edits.map((edit) => edit.add ?? 0));
  const some = rules.toSorted((a, b) => size(b) - size(a)).slice(0, 10);
  const line = ({ concept, edits = [] }) =>
    h(
      "li",
      h("a", { href: link("concepts", { id: concept }) }, titleOf({ concept }, labels[concept])),
      editChips(edits.slice(0, 4)),
    );
  return [
    h("p.footnote", "They reach new queries that resemble the judged ones. Any repairs were solved on top of them."),
    h("details", h("summary", `The ${some.length} that move queries most`), h("ul.fired", some.map(line))),
  ];
}

function findings({ pairs, false_retrievals, fixed, broken, held_out: held }, time) {
  const figures = {
    "Judged pairs": pairs,
    "False retrievals": false_retrievals,
    Repairable: fixed,
    "Right ones broken": broken,
  };
  const score = (value) => value.toFixed(3);
  return card(
    "Findings",
    h("small", ago(time)),
    h(
      "dl.figures",
      Object.entries(figures).map(([name, value]) => h("div", h("dt", name), h("dd", number(value)))),
    ),
    held &&
      h(
        "p.footnote",
        `nDCG@10 on ${number(held.queries)} held-out queries is ${score(held.before)} now, ${score(held.with_query_rules)} with the other queries' rules`,
        held.with_concept_rules !== null && `, and ${score(held.with_concept_rules)} with concept rules`,
        ".",
      ),
  );
}

function culprits({ features }) {
  const bar = ({ concept, label, weight, false_retrievals }) =>
    h(
      "li.down",
      { style: { "--size": weight / features[0].weight } },
      h("a", { href: link("concepts", { id: concept }) }, label),
      h("b", count(false_retrievals, "case")),
    );
  return (
    features.length > 0 &&
    card("Concepts that favour the wrong passage", null, h("ul.bars", features.slice(0, 10).map(bar)))
  );
}
