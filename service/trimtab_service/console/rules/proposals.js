// Mining: sending judgements, and watching the job until there are proposals to review.

import { server } from "../api.js";
import { h } from "../dom.js";
import { ask, choice, field } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { poll, progress, unfinished } from "../parts/jobs.js";
import { empty, failure, region } from "../parts/states.js";
import { review } from "./review.js";
import { rulesHeading } from "./tabs.js";

const KINDS = { true: "Concept rules, and a repair for each wrong query", false: "Concept rules only" };
const METHODS = { concepts: "Add and remove concepts", paper: "Only scale concepts, as in the paper" };

export function proposalsPage(context) {
  const { api, collection, signal } = context;
  let latest, reviewed;

  function start() {
    async function submit(data) {
      if (!data.get("queries").name) data.delete("queries");
      await api.post("mine", data);
      reviewed = null;
      check();
    }
    const fields = [
      field(
        "Judgements",
        h("input", { type: "file", name: "judgements", required: true }),
        "Triplets of a query, a right passage and a wrong one, as CSV, TSV, JSON or Parquet. Or a qrels file.",
      ),
      field("Queries, for a qrels file", h("input", { type: "file", name: "queries" }), "BEIR's queries.jsonl."),
      field("Propose", choice({ name: "repair" }, KINDS)),
      field("Method", choice({ name: "method" }, METHODS)),
    ];
    ask("Mine rules from judgements", fields, { verb: "Mine", submit });
  }

  const shown = region(
    async () => {
      latest = (await server.get("jobs")).jobs.find((job) => job.kind === "mine" && job.collection === collection);
      return latest?.state === "done" ? server.get(["jobs", latest.id]) : latest;
    },
    (job) => {
      if (!job)
        return empty(
          "upload",
          "No proposals yet",
          "Upload relevance judgements. Trimtab finds the false retrievals and proposes rules, and stores none until you accept them.",
        );
      if (unfinished(job)) return h(".card", progress(job));
      reviewed = job;
      return job.error ? failure({ message: job.error }) : review(context, job);
    },
  );
  // Once there is something to review it is left alone, with the operator's choices in it.
  const check = poll(signal, async () => !reviewed && (await shown.load(), latest && unfinished(latest)));

  return h(
    ".page",
    rulesHeading(context, "proposals", h("button.primary", { onclick: start }, icon("upload"), "Mine judgements")),
    shown.element,
  );
}
