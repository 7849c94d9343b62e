"""Backups: one SQLite file that holds everything, made and restored while servers run."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, select

from trimtab.errors import Conflict, InvalidInput, NotFound, StoreUnavailable
from trimtab.store.database import FILE, Store
from trimtab.store.schema import collections, keys, metadata


def back_up(folder: Path, file: Path) -> None:
    if not (folder / FILE).exists():
        raise NotFound(f"There is no data in '{folder}'. Set --data.")
    if file.exists():
        raise Conflict(f"'{file}' exists already. Give a new file's name.")
    try:
        with closing(Store(folder)) as store, tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            store.copy_to(draft := Path(scratch, FILE))
            draft.chmod(0o600)
            draft.rename(file)
    except OSError as error:
        raise StoreUnavailable(f"Can't write '{file}': {error.strerror}.") from error


def restore_into(folder: Path, file: Path) -> list[str]:
    """Returns the names of the collections restored."""
    if not file.is_file():
        raise NotFound(f"There is no file '{file}'.")
    with closing(Store(folder)) as store, tempfile.TemporaryDirectory(dir=folder) as scratch:
        try:
            shutil.copyfile(file, Path(scratch, FILE))  # an older backup is migrated, and the original must stay
            backup = Store(Path(scratch), create=False)
            with backup.connect() as source:
                if (verdict := source.exec_driver_sql("PRAGMA integrity_check(1)").scalar()) != "ok":
                    raise StoreUnavailable(str(verdict))
        except (OSError, StoreUnavailable) as error:
            cause = str(error).replace(scratch, str(file))
            raise InvalidInput(f"'{file}' can't be read as a whole Trimtab backup. {cause}") from None
        with closing(backup), backup.connect() as source, store.connect(write=True) as target:
            return _copy(source, target)


def _copy(source: Connection, target: Connection) -> list[str]:
    rows = source.execute(select(collections)).all()
    if taken := {row.name for row in rows} & set(target.scalars(select(collections.c.name))):
        raise Conflict(f"The collection '{min(taken)}' is here already. Drop it, or restore into a new data folder.")
    unused = not (target.execute(select(collections)).first() or target.execute(select(keys)).first())
    # New ids, so that no running server takes a restored collection for one that it has in memory.
    ids = {}
    for row in rows:
        values = {name: value for name, value in row._asdict().items() if name != "id"}
        ids[row.id] = target.scalar(collections.insert().values(values).returning(collections.c.id))
    for table in metadata.sorted_tables:
        if "collection" in table.c:
            for chunk in source.execute(select(table)).partitions(1000):
                target.execute(table.insert(), [{**row._asdict(), "collection": ids[row.collection]} for row in chunk])
    # In a folder that is in use, old keys could be ones that have been revoked since.
    for key in source.execute(select(keys)) if unused else []:
        target.execute(keys.insert().values(key._asdict()))
    return [row.name for row in rows]
