"""The command line. Commands import the library only when they run, which keeps `--help` quick."""

import atexit
import gc
import logging
import sys

import typer

from trimtab.errors import TrimtabError
from trimtab_service.cli import (
    backup,
    bench,
    chat,
    concepts,
    correct,
    evaluate,
    index,
    keys,
    mine,
    node,
    rules,
    search,
    serve,
)
from trimtab_service.cli.output import Notices, notices

app = typer.Typer(
    help="Search whose mistakes you can see and fix.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    index.index,
    serve.serve,
    search.search,
    correct.correct,
    mine.mine,
    bench.bench,
    backup.backup,
    backup.restore,
):
    app.command()(command)
app.command(context_settings=node.PASSING_ON)(node.node)
app.add_typer(rules.app, name="rules")
app.add_typer(concepts.app, name="concepts")
app.add_typer(chat.app, name="chat")
app.add_typer(keys.app, name="keys")
app.add_typer(evaluate.app, name="eval")


def main() -> None:
    # The default has the collector walk every module and rule many times while they load, and again at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    logging.basicConfig(handlers=[Notices()], format="%(message)s")
    for package in ("trimtab", "trimtab_indexer", "trimtab_evaluation", "trimtab_service"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        app()
    except TrimtabError as error:
        notices.print(f"Error: {error}", style="red")
        sys.exit(1)
