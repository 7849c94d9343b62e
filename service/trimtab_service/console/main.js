// Start-up, and opening the page that the address names.

import { here, remember } from "./address.js";
import { routesOf, server } from "./api.js";
import { fill, h } from "./dom.js";
import { chatPage } from "./pages/chat.js";
import { collectionsPage } from "./pages/collections.js";
import { conceptsPage } from "./pages/concepts.js";
import { keyPrompt } from "./pages/key.js";
import { recentPage } from "./pages/recent.js";
import { onKeys } from "./parts/shortcuts.js";
import { empty, failure, skeleton } from "./parts/states.js";
import { historyPage } from "./rules/history.js";
import { rulesPage } from "./rules/list.js";
import { proposalsPage } from "./rules/proposals.js";
import { rulePage } from "./rules/rule.js";
import { searchPage } from "./search/page.js";
import { shell } from "./shell.js";

// `needs` is what the key must allow. A page with an `icon` is in the menu, and the others belong `under` one.
const PAGES = {
  search: { title: "Search", open: searchPage, icon: "search" },
  recent: { title: "Recent", open: recentPage, icon: "clock", needs: "oversee" },
  rules: { title: "Rules", open: rulesPage, icon: "rules", needs: "correct" },
  rule: { title: "Rule", open: rulePage, under: "rules", needs: "correct" },
  history: { title: "History", open: historyPage, under: "rules", needs: "oversee" },
  proposals: { title: "Proposals", open: proposalsPage, under: "rules", needs: "oversee" },
  concepts: { title: "Concepts", open: conceptsPage, icon: "concepts", needs: "explain" },
  chat: { title: "Language model", open: chatPage, icon: "chat", standalone: true },
  collections: { title: "Collections", open: collectionsPage, icon: "collections", standalone: true },
};

const app = document.getElementById("app");
let session, visit;

async function start() {
  visit?.abort();
  session = null;
  fill(app, h("main.alone", skeleton()));
  try {
    const [key, { collections }] = await Promise.all([server.get("key"), server.get("collections")]);
    const [admin, whole] = [key.role === "admin", !key.filter];
    const can = { write: key.role !== "search", correct: admin, explain: whole, oversee: admin && whole };
    session = { key, can, names: collections.map((collection) => collection.name) };
    session.shell = shell(PAGES, session, start);
  } catch (error) {
    return error.status === 401 || fill(app, h("main.alone", failure(error, start)));
  }
  fill(app, session.shell.element);
  open();
}

function open() {
  if (!session) return;
  visit?.abort();
  visit = new AbortController();
  fill(document.getElementById("toasts")); // an Undo left from another page would be a surprise
  const { can, names } = session;
  const collection = here().params.collection ?? names[0];
  const asked = Object.hasOwn(PAGES, here().page) ? here().page : "search";
  const name = collection || PAGES[asked].standalone ? asked : "collections";
  const page = PAGES[name];
  remember({ collection });
  document.title = [page.title, collection, "Trimtab"].filter(Boolean).join(" · ");

  const context = { ...session, collection, api: routesOf(collection), params: here().params, signal: visit.signal };
  const allowed = !page.needs || can[page.needs];
  const content = allowed
    ? page.open(context)
    : empty("key", "Your key doesn't open this page", "Use an admin key without a filter.");
  session.shell.show(page.under ?? name, content);
}

onKeys(document.body, {
  "/": () => (document.querySelector("dialog") ?? app).querySelector("input[type=search]")?.select(),
  u: () => document.querySelector("dialog") ?? document.querySelector("#toasts [aria-keyshortcuts=u]")?.click(),
});
addEventListener("hashchange", open);
addEventListener("keyneeded", () => {
  visit?.abort();
  session = null;
  document.querySelectorAll("dialog").forEach((dialog) => dialog.remove());
  fill(app, keyPrompt(start));
  app.querySelector("input").focus();
});
start();
