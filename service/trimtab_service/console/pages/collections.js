// Collections, and the jobs that work on them.

import { go, link } from "../address.js";
import { routesOf, server } from "../api.js";
import { h } from "../dom.js";
import { ago, count, number } from "../format.js";
import { ask, field } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { badge, poll, progress, unfinished } from "../parts/jobs.js";
import { heading, table } from "../parts/lists.js";
import { empty, region } from "../parts/states.js";
import { toast } from "../parts/toasts.js";
import { uploadTo } from "./upload.js";

const KINDS = { learn: "Learn concepts", upload: "Upload", mine: "Mine rules" };
const SIZES = ["Documents", "Passages", "Concepts", "Rules"];
const JOBS = 15;
const COLUMNS = [
  ["Job", "job"],
  ["State", ""],
  ["Progress", "main"],
  ["Started", "wide.when"],
];

export function collectionsPage({ can, key, collection: current, shell, signal }) {
  const results = new Map(); // of finished uploads, which the list of jobs leaves out
  let [states, busy] = [null, false];

  function create() {
    async function submit(data) {
      const { name } = await routesOf(data.get("name").trim()).put("", { model: data.get("model").trim() || null });
      await collections.load();
      if (current) toast(`Collection ${name} is ready for documents.`);
      else go("collections", { collection: name });
    }
    const fields = [
      field(
        "Name",
        h("input", {
          name: "name",
          required: true,
          autocomplete: "off",
          pattern: "\\s*[\\p{L}\\p{N}_][\\p{L}\\p{N}_.\\-]*\\s*",
        }),
        "Letters, digits, and _ . or -",
      ),
      field("Model", h("input", { name: "model", placeholder: "The server's default", autocomplete: "off" })),
    ];
    ask("New collection", fields, { verb: "Create", submit });
  }

  function drop({ name, documents, rules }) {
    async function submit(data) {
      if (data.get("name") !== name) throw new Error("That isn't the collection's name. Nothing was deleted.");
      await routesOf(name).delete("");
      await collections.load();
      toast(`Collection ${name} is deleted.`);
      if (name === current) go("collections", { collection: null });
    }
    const fields = [
      h("p", `Its ${count(documents, "document")} and ${count(rules, "rule")} go with it. This can't be undone.`),
      field("Type its name", h("input", { name: "name", required: true, autocomplete: "off" })),
    ];
    ask(`Delete ${name}?`, fields, { verb: "Delete", danger: true, submit });
  }

  const tile = (info) =>
    h(
      "li.card",
      { "aria-label": info.name },
      h(
        "div",
        h("h2.large", h("a", { href: link("search", { collection: info.name }) }, info.name)),
        h("p.muted", info.model),
      ),
      h(
        "dl.figures",
        SIZES.map((name) => h("div", h("dt", name), h("dd", number(info[name.toLowerCase()])))),
      ),
      h(
        "footer",
        can.write &&
          h(
            "button",
            { "data-key": `upload ${info.name}`, onclick: () => uploadTo(info.name, key, check) },
            icon("upload"),
            "Upload files",
          ),
        info.rules_paused && h("span.badge.paused", "rules paused"),
        can.oversee && h("button.quiet", { "data-key": `delete ${info.name}`, onclick: () => drop(info) }, "Delete"),
      ),
    );

  const collections = region(
    () => server.get("collections"),
    (answer) => {
      shell.list(answer.collections.map((info) => info.name));
      if (answer.collections.length) return h("ul.tiles", answer.collections.map(tile));
      return empty(
        "collections",
        "No collections yet",
        can.write ? "Make one, and upload your documents to it." : "None is open to your key.",
      );
    },
  );

  function outcome(job) {
    if (unfinished(job)) return progress(job);
    if (job.error) return h("span.down", job.error);
    if (job.kind === "mine")
      return h(
        "a",
        { href: link("proposals", { collection: job.collection }), "data-key": job.id },
        "Review the proposals",
      );
    if (!results.get(job.id)) return null;
    const { added, replaced, unchanged, skipped } = results.get(job.id);
    return [
      `${number(added)} added, ${number(replaced)} replaced, ${number(unchanged)} unchanged`,
      Object.entries(skipped).map(([name, reason]) => h("small", `Skipped ${name}: ${reason}`)),
    ];
  }

  const jobs = region(
    async () => {
      const latest = (await server.get("jobs")).jobs.filter((job, i) => i < JOBS || unfinished(job));
      const unread = latest.filter((job) => job.kind === "upload" && job.state === "done" && !results.has(job.id));
      await Promise.all(unread.map(async ({ id }) => results.set(id, (await server.get(["jobs", id])).result)));
      return latest;
    },
    (latest) => {
      const now = latest.map((job) => job.id + job.state).join();
      if (now !== (states ?? now)) collections.load(); // counting documents is too costly to do at every look
      [states, busy] = [now, latest.some(unfinished)];
      const row = (job) => [
        [KINDS[job.kind], h("small", job.collection)],
        badge(job.state),
        outcome(job),
        ago(job.created_at),
      ];
      return (
        latest.length > 0 &&
        h("section.stack.jobs", { "aria-label": "Jobs" }, h("h2", "Jobs"), table(COLUMNS, latest.map(row)))
      );
    },
    { failed: (error) => h("p.muted", `Jobs can't be listed. ${error.message}`) },
  );

  jobs.element.replaceChildren();
  collections.load();
  const check = poll(signal, async () => (await jobs.load(), busy));
  return h(
    ".page",
    heading(
      "Collections",
      "Each has its own documents, concepts and rules.",
      can.write && h("button.primary", { onclick: create }, icon("plus"), "New collection"),
    ),
    collections.element,
    jobs.element,
  );
}
