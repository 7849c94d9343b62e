// Building elements. A string only ever becomes a text node or an attribute's value, so users' text stays text.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.quiet", {href, onclick}, "text", child, [more])`. The attributes may be left out. */
export const h = (name, ...rest) => build((tag) => document.createElement(tag), name, rest);
export const svg = (name, ...rest) => build((tag) => document.createElementNS(SVG, tag), name, rest);

function build(create, name, rest) {
  const [tag, ...classes] = name.split(".");
  const element = create(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  element.append(...nodes(rest));
  for (const [key, value] of Object.entries(attributes)) {
    if (value === undefined || value === null) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else if (key === "value") element.value = value;
    else if (key.startsWith("aria-") || value !== false) element.setAttribute(key, value);
  }
  return element;
}

const nodes = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** Replace an element's children. Focus goes on to the new element with the same `data-key`, or else stays near. */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  parent.replaceChildren(...nodes(children));
  if (!focused || focused === document.activeElement) return;
  const { key } = focused.dataset;
  const heir = focused.isConnected ? focused : key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (heir && !heir.disabled) return heir.focus({ preventScroll: true });
  parent.tabIndex = -1;
  parent.focus({ preventScroll: true });
}
