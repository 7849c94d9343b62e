"""Files that are one document each: text, Markdown, HTML and PDF."""

import logging
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from trimtab.errors import InvalidInput
from trimtab_indexer.reading.parquet import as_json
from trimtab_indexer.reading.text import read_text

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?\n)---[ \t]*(\n|\Z)", re.DOTALL)
_NOT_CONTENT = "title, script, style, template, noscript, svg, nav, [hidden], [role=navigation]"
_PARAGRAPHS = "p div section article header footer aside blockquote pre ul ol dl table figure hr h1 h2 h3 h4 h5 h6"
# What goes before and after an element's text. Cells keep apart, and a row keeps together.
_BREAKS = (
    dict.fromkeys(_PARAGRAPHS.split(), ("\n\n", "\n\n"))
    | dict.fromkeys(["br", "li", "dt", "dd", "tr", "caption", "figcaption", "summary", "option"], ("\n", ""))
    | dict.fromkeys(["td", "th"], ("", " "))
)


class Page(NamedTuple):
    text: str
    title: str = ""
    metadata: dict[str, Any] = {}


def _text(path: Path, encoding: str) -> Page:
    text = read_text(path, encoding)
    if "\0" in text:
        raise InvalidInput(f"{path} holds NUL bytes, which text doesn't. Save it as UTF-8, or --exclude it.")
    return Page(text.strip())


def _markdown(path: Path, encoding: str) -> Page:
    """The text keeps its markup, which shows where passages should end. Front matter becomes metadata."""
    import yaml
    from markdown_it import MarkdownIt

    text, front = _text(path, encoding).text, {}
    if match := _FRONT_MATTER.match(text):
        with suppress(yaml.YAMLError, ValueError, RecursionError):  # then it was text between two rules
            if isinstance(loaded := yaml.safe_load(match[1]), dict):
                text, front = text[match.end() :].strip(), as_json(loaded)
    headings = (
        "".join(part.content for part in inline.children or [] if part.type in ("text", "code_inline"))
        for opening, inline in pairwise(MarkdownIt().parse(text[:10_000]))
        if opening.type == "heading_open" and opening.tag == "h1"
    )
    return Page(text, str(front.pop("title", None) or next(headings, "")), front)


def _html(path: Path, encoding: str) -> Page:
    from bs4 import BeautifulSoup, ParserRejectedMarkup, UnusualUsageWarning
    from bs4.element import NavigableString

    try:
        with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
            soup = BeautifulSoup(_text(path, encoding).text, "html.parser")
    except ParserRejectedMarkup:
        raise InvalidInput(f"Can't read {path} as HTML. Mend its markup, or --exclude it.") from None
    heading = soup.select_one("title:not(svg *)") or soup.select_one("h1")
    title = heading.get_text() if heading else ""
    for element in soup.select(_NOT_CONTENT):
        element.extract()
    content = soup.select_one("main, [role=main]") or soup
    for string in content.find_all(string=re.compile(r"\s\s|[^\S ]")):
        if type(string) is NavigableString and not string.find_parent("pre"):
            string.replace_with(re.sub(r"\s+", " ", string))
    for element in content.find_all(list(_BREAKS)):
        element.insert(0, _BREAKS[element.name][0])
        element.append(_BREAKS[element.name][1])
    text = re.sub(r"(?m)(?<! ) +$|^ (?! )", "", content.get_text())
    return Page(re.sub(r"\n{3,}", "\n\n", text).strip(), title)


def _pdf(path: Path, _: str) -> Page:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # it reports each flaw that it works around
    try:
        reader = pypdf.PdfReader(path)
        text = "\n\n".join(filter(None, (page.extract_text().strip() for page in reader.pages)))
        title = reader.metadata and reader.metadata.title
    except pypdf.errors.FileNotDecryptedError:
        raise InvalidInput(f"{path} needs a password. Save a copy without one, or --exclude it.") from None
    except Exception as error:  # a damaged file can fail anywhere in the parser, and in any way
        raise InvalidInput(f"Can't read {path} as PDF ({error}). Save it again, or --exclude it.") from None
    # A font without a proper character map yields NULs and halves of characters.
    return Page(re.sub("[\0\ud800-\udfff]", "", text), title if isinstance(title, str) else "")


PAGE_READERS: dict[str, Callable[[Path, str], Page]] = {
    "text": _text,
    "markdown": _markdown,
    "html": _html,
    "pdf": _pdf,
}
