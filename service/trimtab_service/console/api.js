// The public API, which is all that the console uses.

const ROOT = new URL("../v1/", location.href);
const STORED = "trimtab-key"; // for this tab alone, and gone when it closes

export const key = {
  get: () => sessionStorage.getItem(STORED),
  set: (secret) => sessionStorage.setItem(STORED, secret),
  forget: () => sessionStorage.removeItem(STORED),
};

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** As JSON.parse, but an integer too long for a double, such as a tenant's id in a filter, keeps its digits. */
export function parse(text) {
  if (!/[:,[\s]-?\d{16,}[,\]}\s]/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, { source } = {}) => (/^-?\d{16,}$/.test(source) ? JSON.rawJSON(source) : value));
}

/** The raw response, if it is a success. `body` is JSON or a form. */
export async function send(method, path, body, signal) {
  const json = body !== undefined && !(body instanceof FormData);
  const headers = {
    ...(json && { "Content-Type": "application/json" }),
    ...(key.get() && { Authorization: `Bearer ${key.get()}` }),
  };
  const request = { method, headers, signal, body: json ? JSON.stringify(body) : body, cache: "no-store" };
  const response = await fetch(new URL(path, ROOT), request).catch((error) => {
    throw signal?.aborted ? error : new Refusal("The server doesn't answer. Check that it is running.", 0);
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("keyneeded"));
  const failure = await response.json().catch(() => null);
  throw new Refusal(failure?.error?.message ?? `The server answered ${response.status}.`, response.status);
}

export const queryString = (params) =>
  new URLSearchParams(Object.entries(params).filter(([, value]) => (value ?? "") !== "")).toString();

/** The routes under a prefix. A path is a list of parts, or a string of ours. */
function routes(...prefix) {
  const call = async (method, path, body, params = {}) => {
    const parts = [...prefix, ...(Array.isArray(path) ? path : path.split("/").filter(Boolean))];
    return parse(
      await (await send(method, `${parts.map(encodeURIComponent).join("/")}?${queryString(params)}`, body)).text(),
    );
  };
  return {
    get: (path, params) => call("GET", path, undefined, params),
    post: (path, body, params) => call("POST", path, body, params),
    put: (path, body) => call("PUT", path, body),
    patch: (path, body) => call("PATCH", path, body),
    delete: (path, params) => call("DELETE", path, undefined, params),
  };
}

export const server = routes();
export const routesOf = (collection) => routes("collections", collection);
