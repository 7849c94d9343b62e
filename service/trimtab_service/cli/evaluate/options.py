"""What the `eval` commands share: the extra that they need, and where their results go."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from trimtab.errors import TrimtabError
from trimtab_service.cli.output import notices, print_json, print_table

REPORTS = Path("trimtab-reports")
Out = Annotated[Path, typer.Option("--out", file_okay=False, help="The folder for the JSON and HTML reports.")]

_EXTRA = ("ir_measures", "jinja2", "matplotlib", "mteb")


def require_extra() -> None:
    """Call this first in a command. It finds the packages without importing them, since mteb brings torch."""
    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise TrimtabError(
            f"'trimtab eval' needs the [eval] extra ({', '.join(missing)} not found). In Trimtab's folder, run "
            'pip install ".[eval]", or use ./run.sh eval ..., which installs it.'
        )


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
