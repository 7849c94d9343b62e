// The form for when a rule fires.

import { h } from "../dom.js";
import { choice, field, filterFrom, form } from "../parts/forms.js";
import { suggestions } from "../parts/suggestions.js";

export const SCOPES = {
  similar: "Query and rewordings",
  exact: "Exact query only",
  concept: "Queries with a concept",
  global: "Every query",
};

const lines = (text) =>
  text
    .split(/\r?\n/)
    .map((line) => line.trim())
    .filter(Boolean);
const localTime = (time) =>
  new Date(new Date(time) - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

// From each field's text to its value in the API.
const READERS = {
  scope: String,
  concept: (id) => id || null,
  also_fire_for: lines,
  never_fire_for: lines,
  filter: filterFrom,
  priority: Number,
  expires_at: (time) => (time ? new Date(time).toISOString() : null),
  note: (text) => text.replaceAll("\r\n", "\n"),
};

/** `save` gets only the fields that were edited, so that it undoes nothing that another operator has changed. */
export function scopeForm({ api, can }, rule, conceptLabel, save) {
  const concept = h("input", { type: "hidden", name: "concept", value: rule.concept ?? "" });
  const words = h("input", {
    placeholder: conceptLabel ?? rule.concept ?? "The query's strongest",
    autocomplete: "off",
    disabled: !can.explain,
  });
  const matching = suggestions(
    words,
    async (q) => (await api.get("concepts", { q, limit: 6 })).concepts,
    ({ id, label }) => (([concept.value, words.placeholder] = [id, label]), words.focus()),
  );
  const conceptField = h(
    ".stack",
    { hidden: rule.scope !== "concept" },
    field("Concept", words, "Type to choose another."),
    matching.element,
    concept,
  );
  const scope = choice(
    { name: "scope", onchange: () => (conceptField.hidden = scope.value !== "concept") },
    SCOPES,
    rule.scope,
  );
  const queries = (name) =>
    h("textarea", { name, rows: 2, value: rule[name].join("\n"), placeholder: "One query on each line" });

  function submit(data) {
    const edited = [...data].filter(
      ([name, text]) => text !== initial.get(name) && (name !== "concept" || scope.value === "concept"),
    );
    return edited.length && save(Object.fromEntries(edited.map(([name, text]) => [name, READERS[name](text)])));
  }

  const element = form(
    "stack",
    submit,
    [
      field("Fires on", scope),
      conceptField,
      field("Also fires for", queries("also_fire_for")),
      field("Never fires for", queries("never_fire_for")),
      field(
        "Only with this filter",
        h("input.code", {
          name: "filter",
          value: rule.filter ? JSON.stringify(rule.filter) : "",
          placeholder: '{"tenant": "acme"}',
          spellcheck: "false",
        }),
      ),
      h(
        ".halves",
        field(
          "Priority",
          h("input", { name: "priority", type: "number", min: -1000, max: 1000, value: rule.priority }),
        ),
        field(
          "Expires",
          h("input", {
            name: "expires_at",
            type: "datetime-local",
            value: rule.expires_at ? localTime(rule.expires_at) : "",
          }),
        ),
      ),
      field("Note", h("textarea", { name: "note", rows: 2, value: rule.note })),
    ],
    h("button.primary", { "data-key": "save" }, "Save changes"),
  );
  const initial = new FormData(element);
  return element;
}
