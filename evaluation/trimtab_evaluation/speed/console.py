"""The console, timed in Chromium from an action until its result is drawn, on a crowded collection.

python -m trimtab_evaluation.speed.console FILE_OF_DOCUMENTS
"""

import statistics
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page

from trimtab import Collection, Settings, Trimtab
from trimtab.arrays import unit
from trimtab.concepts.catalogue import Dictionary
from trimtab.concepts.sae import Sae
from trimtab.rules.rule import Rule
from trimtab.store import rules as stored
from trimtab_evaluation.speed.browser import chromium
from trimtab_evaluation.speed.stand import HOST, our_server, running
from trimtab_indexer.indexing import index_files

RULES, CONCEPTS, ROUNDS = 10_000, 16_000, 5
SOLVED = 50  # rules; the rest are copies of these for other queries

_STOPWATCH = """async ([action, selector, value]) => {
  const [start, element] = [performance.now(), selector && document.querySelector(selector)];
  if (action === "open") location.hash = value;
  if (value !== null && element) element.value = value;
  if (action === "click") element.click();
  else if (action === "submit") element.form.requestSubmit();
  else element?.dispatchEvent(new Event(action));
  await new Promise(setTimeout);
  do await new Promise(requestAnimationFrame);
  while (document.querySelector("[aria-busy=true]"));
  const failure = document.querySelector("[role=alert], .toast.failed");
  if (failure) throw new Error(failure.textContent);
  return performance.now() - start;
}"""


def _steps(query: str) -> dict[str, tuple[str, str | None, str | None]]:
    word = query.split()[-1]
    return {
        "Open the search page": ("open", None, "#/search"),
        "Search, with concepts and the map": ("submit", ".query input", query),
        "Move a slider": ("input", ".sliders input", "0.5"),
        "Mark a hit, and see the preview": ("click", ".hits > :nth-child(7) [data-side=prefer]", None),
        "Save the rule": ("click", ".preview .primary", None),
        "Undo it": ("click", ".toast [aria-keyshortcuts]", None),
        "Open recent searches": ("open", None, "#/recent"),
        "Open the rules": ("open", None, "#/rules"),
        "Search the rules": ("input", "input[type=search]", word),
        "Open a rule, with its history": ("click", "td a", None),
        "Pause it": ("click", "[data-key=pause]", None),
        "Open the concepts": ("open", None, "#/concepts"),
        "Search the concepts": ("input", "input[type=search]", word),
        "Rename one": ("submit", ".rename input", query),
    }


def crowd(collection: Collection) -> list[str]:
    """Give it made-up concepts and rules, mixed from its real vectors, and return its titles."""
    view, rng = collection.view, np.random.default_rng(0)
    documents = collection.page(limit=1000)
    titles = [document.title or document.text[:60] for document in documents]
    view.catch_up()
    passages = view.index.sample(len(documents))[1]
    centre = passages.mean(axis=0)
    atoms = unit(passages[rng.integers(len(passages), size=(3, CONCEPTS))].mean(axis=0) - centre)
    words = [word for title in titles for word in title.lower().split()]
    labels = [", ".join(three) for three in rng.choice(words, (CONCEPTS, 3))]
    sae = Sae(
        atoms, -atoms @ centre, np.zeros(CONCEPTS, np.float32), 32, np.full(CONCEPTS, 0.1, np.float32), atoms, centre
    )
    collection.concepts.install(Dictionary(sae, labels, (rng.random(CONCEPTS) / 100).tolist()), pretrained=True)

    for title, document in zip(titles[:SOLVED], documents, strict=False):
        collection.correct(title, prefer=[document.id])
    solved, asked = list(view.catch_up().rules.values()), view.encoder.queries(titles)
    with view.store.write(view.collection) as tx:
        for n in range(len(solved), RULES):
            first, second = rng.integers(len(titles), size=2)
            model = solved[n % len(solved)].with_intent(query=f"{titles[first]} {n} {titles[second]}")
            vectors = {**model.vectors, "triggers": unit(asked[[first]] + asked[[second]])}
            rule = Rule(model.record.model_copy(update={"id": f"r{n:010x}"}), vectors)
            stored.put(tx, rule)
            stored.log(tx, "created", rule.id, after=rule.intent)
    return titles


def time_steps(page: Page, queries: list[str]) -> dict[str, float]:
    """Median milliseconds by step, over a round for each query."""
    times = defaultdict(list)
    for query in queries:
        for name, step in _steps(query).items():
            times[name].append(page.evaluate(_STOPWATCH, step))
    return {name: statistics.median(taken) for name, taken in times.items()}


def main(source: Path) -> None:
    with TemporaryDirectory(prefix="trimtab-bench-") as scratch:
        settings = Settings().apart(Path(scratch))
        with Trimtab(settings) as trimtab:
            titles = crowd(index_files(trimtab, "crowded", [source])[0])
        server = our_server([sys.executable, "-m", "trimtab_service"], settings)
        with running(server) as (port, _), chromium() as browser:
            page = browser.new_page()
            page.goto(f"http://{HOST}:{port}/console/#/collections")
            page.wait_for_selector(".tiles")
            for name, ms in time_steps(page, titles[-ROUNDS:]).items():
                print(f"{name:36} {ms:6.0f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
