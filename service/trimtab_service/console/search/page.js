// The search page: hits to mark on one side, and the steering or a rule's preview on the other.

import { remember } from "../address.js";
import { fill, h } from "../dom.js";
import { count, nameOf } from "../format.js";
import { filterFrom } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { card } from "../parts/lists.js";
import { onKeys } from "../parts/shortcuts.js";
import { empty, failure, region } from "../parts/states.js";
import { steering } from "../parts/steering.js";
import { findPassage } from "./finder.js";
import { firedRules } from "./fired.js";
import { hitCard, MARKS } from "./hit.js";
import { moveMap } from "./map.js";
import { preview } from "./preview.js";
import { queryForm, welcome } from "./query.js";

const [FIRST, MORE, MOST] = [10, 20, 200]; // hits
const SLIDERS = 6;

export function searchPage(context) {
  const { api, params, signal } = context;
  const body = h("div");
  const asking = queryForm(context, (query, filter) => {
    remember({ q: query, filter, id: null }, { step: true });
    fill(body, outcome(context, query, filter, true));
  });

  function reopen(query, filter) {
    asking.set(query, filter);
    return outcome(context, query, filter, false);
  }

  if (params.id) {
    const logged = region(
      () => api.get(["searches", params.id]),
      ({ query, filter }) => !signal.aborted && reopen(query, filter ? JSON.stringify(filter) : ""),
    );
    logged.load();
    fill(body, logged.element);
  } else {
    fill(body, params.q ? reopen(params.q, params.filter ?? "") : welcome(context));
  }
  return [h("h1.unseen", "Search"), asking.element, body];
}

/** One query's results. Only its first run is recorded, and only if `record`: moving a slider isn't traffic. */
function outcome(context, query, filterText, record) {
  const { api, can } = context;
  const marks = new Map();
  let [k, results, savingSteer, offered] = [FIRST, null, false, false];

  const useRules = h("input", { type: "checkbox", role: "switch", checked: true, onchange: () => hits.load() });
  const sliders = steering({
    reach: 4,
    find: async (q) => (can.explain ? (await api.get("concepts", { q, limit: 4 })).concepts : []),
    onchange() {
      savingSteer &&= sliders.value().length > 0;
      hits.load();
      if (!marks.size) redraft();
    },
  });
  const actions = {
    marks,
    opened: new Set(),
    steer: sliders.include,
    mark:
      can.correct &&
      ((hit, side) => (
        marks.get(hit.id)?.side === side ? marks.delete(hit.id) : marks.set(hit.id, { side }),
        redraft(),
        redraw()
      )),
  };

  const hits = region(
    async () => {
      const first = record;
      record = false;
      const request = { query, filter: filterFrom(filterText), k, steer: sliders.value(), rules: useRules.checked };
      return api.post("search", { ...request, explain: can.explain, map: true, record: first });
    },
    (answer) => {
      results = answer;
      if (!offered) restSliders();
      offered = true;
      side.hidden = false;
      return draw();
    },
    { failed: (error, retry) => failure(error, error.status !== 422 && retry) },
  );

  function draft() {
    const marked = (wanted) => [...marks].filter(([, { side }]) => side === wanted).map(([id]) => id);
    if (!marks.size && !savingSteer) return null;
    const move = marks.size ? { prefer: marked("prefer"), avoid: marked("avoid") } : { edits: sliders.value() };
    return { query, filter: filterFrom(filterText), ...move };
  }

  const proposal = preview(context, {
    draft,
    close() {
      marks.clear();
      savingSteer = false;
      redraft();
      redraw();
      hits.element.querySelector(".hit")?.focus({ preventScroll: true });
    },
    saved() {
      useRules.checked = true;
      restSliders();
      hits.load();
    },
    undone: () => document.querySelector(".outcome")?.dispatchEvent(new Event("stale")), // maybe another query's by now
  });

  const restSliders = () => sliders.offer(results.explanation?.concepts.slice(0, SLIDERS) ?? []);
  const reset = () => (restSliders(), (savingSteer = false), redraft(), hits.load());
  const keep = () => ((savingSteer = true), marks.clear(), redraft(), redraw(), proposal.element.focus());
  const steeringButtons = h(
    ".buttons",
    { hidden: true },
    h("button.quiet.small", { onclick: reset }, "Reset"),
    can.correct && h("button.primary.small", { onclick: keep }, "Save as rule"),
  );
  const [chart, fired] = [h(".chart"), h(".contents")];
  const side = h(
    "aside",
    { hidden: true, tabindex: -1 },
    proposal.element,
    card("Steer", steeringButtons, chart, sliders.element),
    fired,
  );
  // Where the screen is narrow, the side lies below the hits.
  const jump = h(
    "button.primary.jump",
    { onclick: () => (side.scrollIntoView(), side.focus({ preventScroll: true })) },
    "Steer",
  );

  function redraft() {
    proposal.update();
    chart.hidden = Boolean(draft()); // the preview has its own
    jump.textContent = draft() ? "See the preview" : "Steer";
    steeringButtons.hidden = savingSteer || !sliders.value().length;
  }

  const redraw = () => fill(hits.element, draw());

  function draw() {
    const { hits: found, map } = results;
    const before = new Map(map.points.filter((point) => point.after).map((point) => [point.id, point.before]));
    fill(chart, moveMap(map, new Map(found.map((hit) => [hit.id, nameOf(hit)]))));
    fill(fired, firedRules(results, can));
    steeringButtons.hidden = savingSteer || !sliders.value().length;
    if (!found.length) {
      side.hidden = true;
      return filterText
        ? empty("filter", "No hits", "No document passes this filter.")
        : empty(
            "collections",
            "No hits",
            "This collection has no documents to show yet. Upload some under Collections.",
          );
    }
    const more = () => ((k = Math.min(k + MORE, MOST)), hits.load());
    const choose = (hit) => (marks.set(hit.id, { side: "prefer" }), redraft(), redraw());
    const applied = results.rules_applied.length;
    return [
      h("h2.unseen", "Hits"),
      h(
        ".summary",
        h("span.muted", { role: "status" }, `Top ${found.length}`, applied > 0 && ` · ${count(applied, "rule")} fired`),
        can.correct &&
          h(
            "button.quiet.small",
            { "data-key": "find", onclick: () => findPassage(api, filterFrom(filterText), choose) },
            icon("search"),
            "Find the right passage",
          ),
        h("label.switch", useRules, "Rules"),
      ),
      h(
        "ol.hits",
        { "aria-label": "Hits" },
        found.map((hit, i) => hitCard(hit, i + 1, before.has(hit.id) ? before.get(hit.id) : i + 1, actions)),
      ),
      found.length === k && k < MOST && h("button.more", { "data-key": "more", onclick: more }, "Show more"),
      jump,
    ];
  }

  const element = h(".outcome", { onstale: hits.load }, hits.element, side);
  const step = (by) => (focused) => {
    const all = [...element.querySelectorAll(".hits > li")];
    all[Math.max(0, all.indexOf(focused.closest(".hits > li")) + by)]?.focus();
  };
  const press = (side) => (focused) => focused.closest(".hits > li")?.querySelector(`[data-side=${side}]`)?.click();
  onKeys(element, {
    j: step(1),
    k: step(-1),
    [MARKS.prefer.key]: press("prefer"),
    [MARKS.avoid.key]: press("avoid"),
    s: () => proposal.save.click(),
  });
  element.addEventListener("pointerover", ({ target }) => {
    const id = target.closest("[data-id]")?.dataset.id;
    element.querySelectorAll("[data-id]").forEach((twin) => twin.classList.toggle("lit", twin.dataset.id === id));
  });
  hits.load();
  return element;
}
