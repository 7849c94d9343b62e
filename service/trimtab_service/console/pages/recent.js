// The searches that the server has lately been asked.

import { go, link } from "../address.js";
import { fill, h } from "../dom.js";
import { ago } from "../format.js";
import { icon } from "../parts/icons.js";
import { heading, PAGE, pager, searchBox, table } from "../parts/lists.js";
import { empty, region } from "../parts/states.js";

const KEPT = 1000;
const COLUMNS = [
  ["Query", "main"],
  ["Filter", "filter"],
  ["When", "when"],
];

export function recentPage({ api }) {
  let [searches, words, offset] = [[], "", 0];
  const list = region(
    () => api.get("searches", { limit: KEPT }),
    (answer) => (({ searches } = answer), draw()),
  );
  const isId = () => /^[0-9a-f]{16,}$/.test(words);

  function draw() {
    const matching = searches.filter(({ id, query }) => id === words || query.toLowerCase().includes(words));
    const row = ({ id, query, filter, time }) => [
      h("a", { href: link("search", { id }) }, query),
      filter && h("code", JSON.stringify(filter)),
      ago(time),
    ];
    if (matching.length) {
      return [
        table(COLUMNS, matching.slice(offset, offset + PAGE).map(row)),
        pager(offset, matching.length, (to) => ((offset = to), fill(list.element, draw()))),
      ];
    }
    if (isId()) return empty("clock", "Not among the latest", "Press Enter to look for it in the search log.");
    if (words) return empty("search", "No search matches", "Try other words, or paste a search_id.");
    return empty("clock", "No searches yet", "Your application's searches appear here, each ready to be corrected.");
  }

  function oninput({ target }) {
    [words, offset] = [target.value.trim().toLowerCase(), 0];
    fill(list.element, draw());
  }

  const onsubmit = (event) => (event.preventDefault(), isId() && go("search", { id: words }));
  list.load();
  return h(
    ".page",
    heading(
      "Recent searches",
      "Open one to see why it found what it did.",
      h("button", { onclick: () => list.load() }, icon("clock"), "Refresh"),
    ),
    h("form.toolbar", { onsubmit }, searchBox("Search them, or paste a search_id", { oninput })),
    list.element,
  );
}
