"""Every command, timed from launch to exit."""

import os
import shlex
import subprocess
from functools import partial

from trimtab import TrimtabError
from trimtab.keys import Key, create_key
from trimtab_evaluation.speed.material import COLLECTION
from trimtab_evaluation.speed.sized import Sized, Times
from trimtab_evaluation.speed.stand import last_words, our_server, seconds

# A command, its arguments, and what is said of them. They run in this order, on one data folder.
# What each prints is kept in a file named after it.
LINES = (
    ("--help", "", ""),
    ("search", "{query}", ""),
    ("search", "{query} -k 1000", "k = 1,000"),
    ("eval rules", "", ""),
    ("correct", "{query} --prefer 50 --avoid 51", ""),
    ("rules list", "", ""),
    ("rules show", "{rule}", ""),
    ("rules edit", """{rule} '{{"scope": "exact"}}'""", ""),
    ("rules pause", "{rule}", ""),
    ("rules resume", "{rule}", ""),
    ("rules guards", "queries.txt", "{many} queries"),
    ("rules export", "", ""),
    ("rules import", "rules-export.json", "all, unchanged"),
    ("rules delete", "{rule}", ""),
    ("rules history", "", ""),
    ("rules undo", "{event}", ""),
    ("concepts list", "", ""),
    ("concepts list", "{query}", "by meaning"),
    ("concepts show", "{concept}", ""),
    ("concepts rename", "{concept} renamed", ""),
    ("index", "one.jsonl -c {collection}", "1 passage"),
    ("index", "many.jsonl -c {collection}", "{many} passages"),
    ("index", "many.jsonl -c {collection}", "{many}, unchanged"),
    ("mine", "triplets.jsonl", "{many} triplets"),
    ("eval concepts", "-c {collection}", ""),
    ("keys create", "--role search", ""),
    ("keys list", "", ""),
    ("keys revoke", "{key}", ""),
    ("backup", "backup.db", ""),
    ("restore", "backup.db --data restored", ""),
    ("concepts learn", "", ""),
)
_ON_A_PUBLIC_SET = "a benchmark of its own, whose time goes to embedding a public set, as in `index`"
ELSEWHERE = {
    "serve": "the routes' `start`",
    "node": "it joins a Ray cluster, and runs until it is stopped",
    "bench": "this command",
    **dict.fromkeys(("eval mteb", "eval triplets", "eval corrections", "eval scope", "eval mining"), _ON_A_PUBLIC_SET),
    **dict.fromkeys(("chat ask", "eval steering", "eval steering-speed"), "`trimtab eval steering-speed`"),
    **dict.fromkeys(("chat learn", "chat concepts", "chat show"), "none: it doesn't grow with a collection"),
}


def time_commands(sized: Sized, many: int) -> Times:
    """A large input holds `many` texts."""
    material, folder = sized.material, sized.settings.data.parent
    inputs = {
        "one.jsonl": sized.documents_file(1, "one"),
        "many.jsonl": sized.documents_file(many, "many"),
        "triplets.jsonl": sized.triplets_file(many),
        "queries.txt": "\n".join(sized.queries[:many]),
    }
    for name, content in inputs.items():
        (folder / name).write_text(content, encoding="utf-8")
    with material.open(sized.settings) as trimtab:
        create_key(trimtab.store, key := Key(role="search"))
        event = trimtab.collection(COLLECTION).rules.history(limit=1)[0].id
    env = {**os.environ, **our_server(material.command, sized.settings).env, "TRIMTAB_DATA": str(sized.settings.data)}
    query = shlex.quote(sized.queries[-1].lstrip("- "))
    values = {"rule": sized.rule, "concept": sized.concept, "key": key.id, "event": event, "query": query}

    def run(command: str, arguments: list[str]) -> None:
        with (folder / f"{command.replace(' ', '-')}.json").open("wb") as out:
            line = [*material.command, *command.split(), *arguments]
            done = subprocess.run(line, cwd=folder, env=env, stdout=out, stderr=subprocess.PIPE)
        if done.returncode:
            raise TrimtabError(f"'trimtab {command}' failed: {last_words(done.stderr)}")

    times = Times()
    for command, arguments, input in LINES:
        line = partial(run, command, shlex.split(arguments.format(collection=COLLECTION, **values)))
        times[command, input.format(many=many)] = seconds(line)
        material.subject.progress("Timing commands", len(times), len(LINES))
    return times
