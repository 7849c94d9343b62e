"""Write a report's two files."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.figure import Figure
from pydantic import TypeAdapter

from trimtab.errors import InvalidInput
from trimtab_evaluation.reports.cells import Row, cell, columns, heading


@dataclass(frozen=True)
class Section:
    heading: str
    text: str = ""  # a blank line starts a new paragraph
    rows: Sequence[Row] = ()
    figure: Figure | None = None  # draw users' text with parse_math=False, or a "$" in it starts a formula


def write_report(folder: Path, name: str, title: str, sections: Sequence[Section], data: object) -> tuple[Path, Path]:
    """Write `data` to NAME.json and the sections to NAME.html, and return those paths."""
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    pages.filters.update(cell=cell, columns=columns, heading=heading, svg=_svg)
    page = pages.get_template("report.html").render(title=title, sections=sections)
    json_path, html_path = folder / f"{name}.json", folder / f"{name}.html"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        json_path.write_bytes(TypeAdapter(Any).dump_json(data, indent=2, fallback=lambda array: array.tolist()))
        html_path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InvalidInput(f"Can't write the report in '{folder}': {error.strerror}. Choose another folder.") from None
    return json_path, html_path


def _svg(figure: Figure) -> Markup:
    """Text stays text, which matplotlib escapes, so that the page's own fonts and colours apply to it."""
    drawing = StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "trimtab"}):
        figure.savefig(drawing, format="svg", transparent=True, bbox_inches="tight", metadata=no_metadata)
    return Markup(drawing.getvalue()[drawing.getvalue().index("<svg") :])
