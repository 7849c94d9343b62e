"""Uploaded files, laid out on disk for the readers that the command line uses."""

import gzip
import os
import re
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import UploadFile

from trimtab.errors import InvalidInput, StoreUnavailable

MAX_UNPACKED = 2**30
MAX_NAME = 255  # bytes
_OPTION = re.compile(r"(?<= )--((?:id|text|title|vector|string)-column|make-ids|skip-blank|header|decimal|encoding)\b")


@contextmanager
def on_disk(files: Sequence[UploadFile], field: str) -> Iterator[Path]:
    """A temporary folder with each file under its own name. A reader's error leaves in the caller's terms."""
    with TemporaryDirectory(prefix="trimtab-upload-") as name:
        folder = Path(name).resolve()
        for file in files:
            _save(file, folder, field)
        try:
            yield folder
        except InvalidInput as error:
            message = str(error).replace(f"{folder}{os.sep}", "").replace(str(folder), "the upload")
            message = _OPTION.sub(lambda flag: f"'{flag[1].replace('-', '_')}'", message)
            raise InvalidInput(message.replace("--exclude it", "leave it out"), error.field or field) from None


def _save(file: UploadFile, folder: Path, field: str) -> None:
    name = file.filename or ""
    parts = name.split("/")
    if len(name.encode(errors="replace")) > MAX_NAME or {"", ".", ".."} & {*parts} or re.search(r"[\0\\]", name):
        raise InvalidInput(
            f"{name[:MAX_NAME]!r} can't name a file. Give a name or a relative path of up to {MAX_NAME} bytes, "
            "such as guides/setup.md.",
            field,
        )
    path = folder.joinpath(*parts)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as copy:
            shutil.copyfileobj(file.file, copy)
    except (FileExistsError, NotADirectoryError):
        raise InvalidInput(f"Two of the files have the name {name!r}. Give each its own.", field) from None
    except OSError as error:
        raise StoreUnavailable(f"Can't hold the upload in the temporary folder: {error.strerror}.") from None
    if path.suffix.lower() == ".gz":
        with suppress(OSError, EOFError, zlib.error), gzip.open(path) as packed:  # its reader says what is broken
            if packed.seek(MAX_UNPACKED + 1) > MAX_UNPACKED:
                raise InvalidInput(f"{name} unpacks to over {MAX_UNPACKED >> 30} GiB. Split it.", field)
