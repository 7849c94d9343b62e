"""Results go to standard output; notices and progress go to standard error."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TimeElapsedColumn, TimeRemainingColumn
from rich.progress import Progress as Bars
from rich.table import Column, Table

from trimtab.progress import Progress

# Users' text is shown as it is: never as markup, emoji codes or highlighted syntax.
_PLAIN: dict[str, Any] = {"markup": False, "emoji": False, "highlight": False}
results = Console(width=None if sys.stdout.isatty() else 160, **_PLAIN)
notices = Console(stderr=True, soft_wrap=True, **_PLAIN)


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notices.print(self.format(record), style="dim" if record.levelno <= logging.INFO else "yellow")


def one_line(text: str, length: int = 10_000) -> str:
    """Text without line breaks or the control characters that would drive a terminal."""
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()
    return text if len(text) <= length else f"{text[: length - 1]}…"


def passage(title: str, text: str, length: int = 140) -> str:
    return one_line(f"{title}: {text}" if title.strip() and text.strip() else title + text, length)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Only the last column wraps, so that ids can be copied. A cell may be a list of lines."""
    heads = [Column(name, overflow="fold", no_wrap=name == "Id") for name in columns]
    table = Table(*heads, title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(
            *("\n".join(one_line(str(line)) for line in (cell if isinstance(cell, list) else [cell])) for cell in row)
        )
    results.print(table)


def print_json(value: object, *, exclude_defaults: bool = False) -> None:
    from pydantic import TypeAdapter

    sys.stdout.buffer.write(TypeAdapter(Any).dump_json(value, indent=2, exclude_defaults=exclude_defaults) + b"\n")


@contextmanager
def progress_bars() -> Iterator[Progress]:
    columns = (
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
    )
    with Bars(*columns, console=notices, refresh_per_second=4, redirect_stdout=False) as bars:
        tasks: dict[str, TaskID] = {}

        def report(stage: str, done: int, total: int | None) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total)
                if not notices.is_terminal:  # where bars are drawn only at the end
                    notices.print(f"{stage}...")
            bars.update(tasks[stage], completed=done, total=total)

        yield report
