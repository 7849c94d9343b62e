// The dialog that sends files of documents.

import { routesOf } from "../api.js";
import { h } from "../dom.js";
import { ask, choice, field } from "../parts/forms.js";

const MAX_BYTES = 256 * 2 ** 20; // the server's limit. A browser shows its refusal only as a broken connection.
const MAX_FILES = 1000;

export function uploadTo(collection, key, then) {
  const text = (label, name, placeholder) => field(label, h("input", { name, placeholder, autocomplete: "off" }));
  const tick = (label, name) => h("label.tick", h("input", { type: "checkbox", name, value: "true" }), label);

  async function submit(data) {
    const files = data.getAll("files");
    if (files.length > MAX_FILES || files.reduce((size, file) => size + file.size, 0) > MAX_BYTES) {
      throw new Error(
        `An upload holds ${MAX_FILES} files and ${MAX_BYTES >> 20} MiB at most. Send them in parts, or run 'trimtab index'.`,
      );
    }
    [...data].forEach(([name, value]) => value === "" && data.delete(name));
    await routesOf(collection).post("files", data);
    then();
  }

  // A tenant's documents must pass its key's filter, and a filter of plain values says how.
  const own = Object.entries(key.filter ?? {}).filter(([, value]) => typeof value !== "object");
  const fields = [
    field(
      "Files",
      h("input.drop", { type: "file", name: "files", multiple: true, required: true }),
      "JSONL, JSON, CSV, TSV, Parquet, text, Markdown, HTML or PDF. A document with an id that is there already replaces it.",
    ),
    h(
      "details",
      h("summary", "Columns, encoding and metadata"),
      h(
        ".stack",
        h(
          ".halves",
          text("Id column", "id_column", "Found by name"),
          text("Text column", "text_column", "Found by name"),
        ),
        h(
          ".halves",
          text("Title column", "title_column", "title"),
          text("Header, if the file has none", "header", "id,title,text"),
        ),
        h(
          ".halves",
          text("Encoding", "encoding", "utf-8"),
          field("Decimal mark", choice({ name: "decimal" }, { "": "Not given", ".": "Point", ",": "Comma" })),
        ),
        field(
          "Metadata for every document",
          h("input.code", {
            name: "metadata",
            placeholder: '{"lang": "en"}',
            value: own.length ? JSON.stringify(Object.fromEntries(own)) : "",
          }),
        ),
        tick("Make ids from the content", "make_ids"),
        tick("Skip blank rows", "skip_blank"),
      ),
    ),
  ];
  ask(`Upload to ${collection}`, fields, { verb: "Upload", submit });
}
