"""What the `eval` commands share: the extra that they need, what they measure, and where their results go."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trimtab.errors import Conflict, TrimtabError
from trimtab_service.cli.options import opened, settings
from trimtab_service.cli.output import notices, print_json, print_table, progress_bars

if TYPE_CHECKING:
    from trimtab_evaluation.subject import Subject

REPORTS = Path("trimtab-reports")
Out = Annotated[Path, typer.Option("--out", file_okay=False, help="The folder for the JSON and HTML reports.")]

_EXTRA = ("jinja2", "matplotlib", "mteb")


def require_extra() -> None:
    """Call this first in a command. It finds the packages without importing them, since mteb brings torch."""
    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise TrimtabError(
            f"'trimtab eval' needs the [eval] extra ({', '.join(missing)} not found). In Trimtab's folder, run "
            'pip install ".[eval]", or use ./run.sh eval ..., which installs it.'
        )


@contextmanager
def measured(model: str | None, name: str | None, data: Path | None) -> Iterator["Subject"]:
    """A model, or the collection of that name, with cached vectors and progress bars."""
    from trimtab.encoder import model_name
    from trimtab_evaluation.subject import Subject
    from trimtab_evaluation.vectors import cache_vectors, cached_encoder

    chosen = settings(data)
    with ExitStack() as stack:
        progress = stack.enter_context(progress_bars())
        collection = stack.enter_context(opened(name, data)) if name else None
        if collection is None:
            encoder = cached_encoder(model or chosen.model, chosen, progress=progress)
            stack.callback(encoder.runtime.close)
        elif model and model_name(model) != collection.identity.model:
            raise Conflict(f"The collection '{name}' is of {collection.identity.model}. Leave --model out.")
        else:
            encoder = cache_vectors(collection.view.encoder, chosen, progress)
        yield Subject(encoder, chosen, collection, progress)


def print_rows(rows: Sequence[Mapping[str, object]], as_json: bool = False, title: str | None = None) -> None:
    from trimtab_evaluation.reports.cells import cell, columns, heading

    if as_json:
        print_json(rows)
    else:
        keys = columns(rows)
        print_table([heading(key) for key in keys], ([cell(row.get(key)) for key in keys] for row in rows), title)


def announce(paths: tuple[Path, Path]) -> None:
    """Say where `write_report` put its files."""
    notices.print(f"Wrote {paths[0]} and {paths[1]}")
