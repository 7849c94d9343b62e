// What surrounds every page: the menu, the choice of collection, and the key in use.

import { go, here, link } from "./address.js";
import { key } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./parts/icons.js";

export const brand = () =>
  h(".brand", h("img", { src: "icon.svg", alt: "", width: 26, height: 26 }), h("span", "Trimtab"));

export function shell(pages, session, restart) {
  const [menu, main] = [h("nav", { "aria-label": "Pages" }), h("main", { tabindex: -1 })];
  const chooser = h("select", {
    "aria-label": "Collection",
    onchange: () => go(section, { collection: chooser.value }),
  });
  const leave = () => (key.forget(), restart());
  let section;

  const element = h(
    ".shell",
    h("button.skip", { onclick: () => main.focus() }, "Skip to the page"),
    h(
      "header.sidebar",
      brand(),
      chooser,
      menu,
      key.get() &&
        h(
          ".signed",
          h("span.muted", icon("key"), session.key.role, session.key.filter && ", filtered"),
          h("button.quiet.small", { onclick: leave }, "Forget key"),
        ),
    ),
    main,
  );

  function list(names) {
    const { collection } = here().params;
    session.names = names;
    chooser.hidden = !names.length;
    fill(
      chooser,
      [...new Set([...names, collection])].map(
        (name) => name && h("option", { value: name, selected: name === collection }, name),
      ),
    );
  }

  function show(name, content) {
    section = name;
    list(session.names);
    fill(
      menu,
      Object.entries(pages)
        .filter(([, page]) => page.icon && (!page.needs || session.can[page.needs]))
        .map(([id, page]) =>
          h(
            "a",
            { href: link(id), "aria-current": id === name ? "page" : null, "data-key": id },
            icon(page.icon),
            h("span", page.title),
          ),
        ),
    );
    fill(main, content);
    scrollTo(0, 0);
    if (document.activeElement !== chooser) (main.querySelector("[data-first]") ?? main).focus({ preventScroll: true });
  }

  return { element, show, list };
}
