// A language model's steered and plain answers, side by side.

import { send, server } from "../api.js";
import { fill, h } from "../dom.js";
import { editChips } from "../parts/edits.js";
import { choice, field } from "../parts/forms.js";
import { card, heading } from "../parts/lists.js";
import { notice, skeleton } from "../parts/states.js";
import { steering } from "../parts/steering.js";

const LENGTHS = { 64: "Short", 160: "Medium", 400: "Long" };

/** The JSON of each server-sent event. */
async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done;) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines.filter((line) => line.startsWith("data:"))) {
      if (line.slice(5).trim() === "[DONE]") return;
      yield JSON.parse(line.slice(5));
    }
  }
  throw new Error("The answer broke off. Check that the server is running.");
}

function describe(applied) {
  if (!applied.length) return h("p.footnote", "Nothing is steered, so the two answers are the same.");
  return applied.map((item) => h(".applied", editChips([item]), h("small", item.words.slice(0, 8).join(", "))));
}

export function chatPage({ api, can, key, collection, signal }) {
  const sources = [
    collection && can.explain && ((params) => api.get("concepts", params)),
    can.explain && !key.collections.length && ((params) => server.get("chat/concepts", params)),
  ];
  const sliders = steering({
    reach: 2,
    find: async (q) =>
      (await Promise.all(sources.filter(Boolean).map((find) => find({ q, limit: 4 })))).flatMap(
        (page) => page.concepts,
      ),
    onchange: () => {},
  });
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && prompt.form.requestSubmit();
  const prompt = h("textarea", {
    rows: 4,
    required: true,
    "data-first": true,
    placeholder: "What should I do this weekend?",
    onkeydown,
  });
  const length = choice({ "aria-label": "Length" }, LENGTHS, "160");
  const stop = h("button", { type: "button", hidden: true, onclick: () => writing.abort() }, "Stop");
  const [steered, plain, applied, problem] = [h(".answer"), h(".answer"), h(".contents"), h(".contents")];
  let writing;

  async function onsubmit(event) {
    event.preventDefault();
    writing?.abort();
    const own = (writing = new AbortController());
    const steer = sliders.value();
    const texts = { content: new Text(), unsteered: new Text() };
    const request = {
      messages: [{ role: "user", content: prompt.value }],
      steer,
      collection: steer.some((item) => item.concept) ? collection : undefined,
      max_tokens: Number(length.value),
      temperature: 0, // so that steering is the only difference between the two
      compare: true,
      stream: true,
    };
    stop.hidden = false;
    fill(problem);
    fill(applied);
    fill(
      steered,
      skeleton(1),
      h("p.footnote", "The first answer waits for the model to load, and a new phrase takes a few seconds."),
    );
    fill(plain, skeleton(1));
    const show = () =>
      texts.content.isConnected || (fill(steered, h("p", texts.content)), fill(plain, h("p", texts.unsteered)));
    try {
      for await (const chunk of events(
        await send("POST", "chat/completions", request, AbortSignal.any([signal, own.signal])),
      )) {
        if (chunk.error) throw new Error(chunk.error.message);
        if (chunk.steering) fill(applied, describe(chunk.steering));
        show();
        Object.entries(texts).forEach(([side, text]) => text.appendData(chunk.choices[0]?.delta[side] ?? ""));
      }
    } catch (error) {
      if (!own.signal.aborted) fill(problem, notice("down", error.message));
    }
    if (writing !== own) return;
    show();
    stop.hidden = true;
  }

  fill(steered, h("p.muted", "The answer with your steering added inside the model. The prompt isn't changed."));
  fill(plain, h("p.muted", "The answer that the model gives by itself."));
  return h(
    ".page",
    heading("Language model", "The same steering as in search, applied to a local model as it writes."),
    h(
      ".columns.even",
      h("form.card", { onsubmit }, field("Prompt", prompt), h(".buttons", length, stop, h("button.primary", "Ask"))),
      card(
        "Steer",
        null,
        sliders.element,
        h(
          "p.footnote",
          "Give any phrase, or choose a concept as you type. 1 is a clear effect. The model's own concepts are offered too, after ",
          h("code", "trimtab chat learn"),
          ".",
        ),
      ),
    ),
    problem,
    h(".columns.even.answers", card("Steered", null, steered, applied), card("Plain", null, plain)),
  );
}
