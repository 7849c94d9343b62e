// A collection's concepts: finding them, their example passages, and renaming.

import { go, remember } from "../address.js";
import { h } from "../dom.js";
import { percent } from "../format.js";
import { ask, field, form } from "../parts/forms.js";
import { heading, PAGE, pager, searchBox } from "../parts/lists.js";
import { empty, region } from "../parts/states.js";
import { toast } from "../parts/toasts.js";

export function conceptsPage({ api, can, params }) {
  let { q = "", id } = params;
  let offset = 0;

  function choose(concept) {
    id = concept;
    remember({ id });
    list.element.querySelectorAll("li button").forEach((button) => (button.ariaPressed = button.dataset.key === id));
    detail.load().then(() => detail.element.scrollIntoView({ block: "nearest" }));
  }

  const row = (concept) =>
    h(
      "li",
      h(
        "button",
        { "aria-pressed": concept.id === id, "data-key": concept.id, onclick: () => choose(concept.id) },
        h("span", concept.label),
        concept.renamed && h("span.badge", "renamed"),
        h("small", { title: "The share of passages that have it" }, percent(concept.share, 1)),
      ),
    );

  const list = region(
    () => api.get("concepts", { q, offset, limit: PAGE }),
    ({ concepts, total }) => {
      columns.classList.toggle("single", !total);
      if (!total)
        return empty(
          "concepts",
          "No concepts yet",
          "They are learned once the collection has 20 passages. Search and rules work without them.",
        );
      if (!id && concepts.length) ((id = concepts[0].id), detail.load());
      return [
        h("ul.concepts", { "aria-label": "Concepts" }, concepts.map(row)),
        pager(offset, total, (to) => ((offset = to), list.load())),
      ];
    },
  );

  async function rename(concept, data) {
    await api.patch(["concepts", concept.id], { label: data.get("label") });
    await Promise.all([list.load(), detail.load()]);
    toast("Concept renamed.");
  }

  const example = ({ id, title, text, activation }) =>
    h(
      "li",
      h("header", h("h3", title.trim() || id), h("span.score", { title: "Activation" }, activation.toFixed(2))),
      h("p.passage", text),
    );

  const detail = region(
    () => api.get(["concepts", id]),
    (concept) =>
      h(
        "section.card",
        { "aria-label": "Concept" },
        h(
          "div",
          h("h2.large", concept.label),
          h("p.facts.muted", h("span", `In ${percent(concept.share, 1)} of passages`), h("code", concept.id)),
        ),
        can.oversee &&
          form("rename", (data) => rename(concept, data), [
            field(
              "Label",
              h("input", {
                name: "label",
                value: concept.label,
                required: true,
                maxlength: 200,
                "data-key": "label",
                autocomplete: "off",
              }),
            ),
            h("button", { "data-key": "rename" }, "Rename"),
          ]),
        h("h3.caption", "Passages that have it most"),
        concept.examples.length
          ? h("ul.examples", concept.examples.map(example))
          : h("p.muted", "No passage has it now."),
      ),
  );

  const relearn = () =>
    ask(
      "Learn concepts again?",
      h("p", "They get new ids, and rules are solved again. Concepts that a rule uses or that you renamed are kept."),
      {
        verb: "Learn",
        submit: async () => (await api.post("concepts/learn"), go("collections")),
      },
    );

  function oninput({ target }) {
    [q, offset] = [target.value, 0];
    remember({ q });
    list.load();
  }

  const columns = h(
    ".columns.browser",
    h(".stack", searchBox("Search by name or meaning", { value: q, oninput }), list.element),
    detail.element,
  );
  list.load();
  if (id) detail.load();
  return h(
    ".page",
    heading(
      "Concepts",
      "Learned from this collection's own passages.",
      can.oversee && h("button", { onclick: relearn }, "Learn again"),
    ),
    columns,
  );
}
