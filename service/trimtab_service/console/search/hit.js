// One hit: its passage, the concepts behind its score, and the two ways to mark it.

import { link } from "../address.js";
import { fill, h } from "../dom.js";
import { signed, tone } from "../format.js";
import { icon } from "../parts/icons.js";

const CHIPS = 4;

export const MARKS = {
  prefer: { name: "Should be higher", symbol: "up", tone: "up", key: "h" },
  avoid: { name: "Wrong", symbol: "cross", tone: "down", key: "w" },
};

/** A rank's change. No rank `before` means that it was further down than is known. */
export function movement(before, now) {
  if (before === now) return null;
  const rose = !before || before > now;
  return h(
    `span.movement.${rose ? "up" : "down"}`,
    { title: before ? `Was number ${before}` : "New among these hits" },
    before ? [icon(rose ? "up" : "down"), Math.abs(before - now)] : "new",
  );
}

/** `page` has the `marks` and the `opened` hits, and the actions `mark` and `steer` if the key allows them. */
export function hitCard(hit, rank, before, page) {
  const { id, explanation } = hit;
  const marked = page.marks.get(id)?.side;
  const more = h(".breakdown");
  const markButton = ([side, mark]) =>
    h(
      `button.small.mark.${mark.tone}`,
      {
        "aria-pressed": marked === side,
        "aria-keyshortcuts": mark.key,
        "data-key": `${side} ${id}`,
        "data-side": side,
        onclick: () => page.mark(hit, side),
      },
      icon(mark.symbol),
      mark.name,
    );
  const toggle = h(
    "button.quiet.small",
    { "data-key": `more ${id}`, onclick: () => expand(!page.opened.has(id)) },
    explanation ? "Why?" : "More",
  );

  const element = h(
    `li.hit.${MARKS[marked]?.tone ?? ""}`,
    { tabindex: -1, "data-key": `hit ${id}`, "data-id": id },
    h(".rank", h("b", rank), movement(before, rank)),
    h(
      ".body",
      h(
        "header",
        h("h3", hit.title.trim() || id),
        explanation?.pinned && h("span.badge", "pinned"),
        h("span.score", { title: "Cosine to the query" }, hit.score.toFixed(3)),
      ),
      h("p.passage", hit.text),
      explanation?.concepts.length > 0 &&
        h(
          ".chips",
          explanation.concepts
            .slice(0, CHIPS)
            .map((part) =>
              h(
                "span.chip",
                { title: part.label },
                h("span", part.label),
                h(`b.${tone(part.score)}`, signed(part.score)),
              ),
            ),
        ),
      more,
      h("footer", page.mark && Object.entries(MARKS).map(markButton), toggle, h("code", { title: id }, id)),
    ),
  );

  function expand(open) {
    page.opened[open ? "add" : "delete"](id);
    toggle.ariaExpanded = open;
    element.classList.toggle("open", open);
    fill(more, open && breakdown(hit, page));
  }
  expand(page.opened.has(id));
  return element;
}

function breakdown({ id, score, base_score, explanation, metadata }, page) {
  const line = (name, amount, action) =>
    h("tr", h("th", { scope: "row" }, name), h(`td.${tone(amount)}`, signed(amount, 3)), h("td", action));
  const part = ({ concept, label, score }) =>
    line(
      h("a", { href: link("concepts", { id: concept }) }, label),
      score,
      [1, -1].map((add) =>
        h(
          "button.quiet.small",
          {
            "aria-label": `Steer ${add > 0 ? "toward" : "away from"} ${label}`,
            "data-key": `${add} ${concept} ${id}`,
            onclick: () => page.steer({ concept, label }, add),
          },
          icon(tone(add)),
        ),
      ),
    );
  return [
    explanation &&
      h(
        "table",
        { "aria-label": "The parts of the score" },
        h(
          "tbody",
          explanation.concepts.map(part),
          line("What no concept names", explanation.unnamed),
          line("What any passage gets", explanation.baseline),
        ),
        h("tfoot", h("tr", h("th", { scope: "row" }, "Score"), h("td", score.toFixed(3)), h("td"))),
      ),
    score !== base_score && h("p.footnote", `The plain query scores it ${base_score.toFixed(3)}.`),
    Object.keys(metadata).length > 0 && h("pre", JSON.stringify(metadata, null, 2)),
  ];
}
