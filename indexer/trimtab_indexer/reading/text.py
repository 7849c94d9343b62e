"""Open files as text, gzipped or not."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from trimtab.errors import InvalidInput


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """`encoding` is None for the commands that have no option to set it."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    codec = _codec(encoding or "utf-8")
    try:
        with opener(path, "rt", encoding=codec) as file:
            yield file
    except UnicodeError:
        other = ", or give its encoding with --encoding, such as cp1252 or utf-16" if encoding else ""
        raise InvalidInput(f"{path} is not {(encoding or 'utf-8').upper()} text. Save it as UTF-8{other}.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInput(f"Can't read {path}: {error}") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_text(path, encoding) as file:
        return file.read()


def lines(path: Path, encoding: str | None = None) -> Iterator[tuple[str, str]]:
    """Each line of a text file that isn't blank, after its place as "file, line 7"."""
    with open_text(path, encoding) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield f"{path}, line {number}", line.rstrip("\n")


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, UnicodeError):
        raise InvalidInput(f"There is no text encoding '{encoding}'. Try cp1252, utf-16 or shift_jis.") from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
