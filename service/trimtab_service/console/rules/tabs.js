// The heading that the list of rules, their history and mined proposals share.

import { link } from "../address.js";
import { h } from "../dom.js";
import { heading } from "../parts/lists.js";

const TABS = { rules: "All rules", proposals: "Proposals", history: "History" };

export const rulesHeading = ({ can }, current, ...actions) => [
  heading("Rules", "Each moves the queries in its scope, and leaves the rest alone.", actions),
  can.oversee &&
    h(
      "nav.tabs",
      { "aria-label": "Rules" },
      Object.entries(TABS).map(([page, name]) =>
        h("a", { href: link(page), "aria-current": page === current ? "page" : null }, name),
      ),
    ),
];

/** What to call a rule, or an intent, which needn't have a query. */
export function titleOf({ query, concept }, label = concept) {
  return query ?? (concept ? `Queries with “${label}”` : "Every query");
}
