// Where the console is, as "#/rules?collection=docs&q=java". The part after "#" never reaches a server's log.

import { queryString } from "./api.js";

export function here() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { page, params: Object.fromEntries(new URLSearchParams(query)) };
}

/** The address of a page, in the present collection unless `params` names another. */
export const link = (page, params = {}) =>
  `#/${page}?${queryString({ collection: here().params.collection, ...params })}`;

export function go(page, params) {
  location.hash = link(page, params);
}

/** Put a page's own state in the address without opening it again. With `step`, Back returns to the last state. */
export function remember(params, { step = false } = {}) {
  const address = link(here().page, { ...here().params, ...params });
  if (address !== location.hash) history[step ? "pushState" : "replaceState"](null, "", address);
}
