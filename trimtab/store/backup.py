"""Backups: one SQLite file that holds everything, made from and restored into either database while servers run."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, select

from trimtab.errors import Conflict, InvalidInput, NotFound, StoreUnavailable
from trimtab.settings import Settings
from trimtab.store.database import FILE, Store
from trimtab.store.schema import chat_dictionaries, collections, jobs, keys, metadata
from trimtab.store.strings import OVERFLOW


def back_up(settings: Settings, file: Path) -> str:
    """Returns the name of the database that was backed up."""
    if not settings.database_url and not (settings.data / FILE).exists():
        raise NotFound(f"There is no data in '{settings.data}'. Set --data.")
    if file.exists():
        raise Conflict(f"'{file}' exists already. Give a new file's name.")
    try:
        with (
            closing(Store(settings.data, settings.database_url, create=False)) as store,
            tempfile.TemporaryDirectory(dir=file.parent) as scratch,
        ):
            draft = Path(scratch, FILE)
            if settings.database_url:
                with closing(Store(draft.parent)) as copy, store.connect() as source, copy.connect(write=True) as db:
                    _copy(source, db)
            else:
                store.copy_to(draft)
            draft.chmod(0o600)
            draft.rename(file)
            return store.name
    except OSError as error:
        raise StoreUnavailable(f"Can't write '{file}': {error.strerror}.") from error


def restore_into(store: Store, file: Path) -> list[str]:
    """Returns the names of the collections restored."""
    if not file.is_file():
        raise NotFound(f"There is no file '{file}'.")
    with tempfile.TemporaryDirectory(dir=store.folder) as scratch:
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
    rows = source.execute(select(collections).order_by(collections.c.id)).all()
    if taken := {row.name for row in rows} & set(target.scalars(select(collections.c.name))):
        raise Conflict(f"The collection '{min(taken)}' is here already. Drop it, or restore into a new database.")
    unused = not (target.execute(select(collections)).first() or target.execute(select(keys)).first())
    # New ids, so that no running server takes a restored collection for one that it has in memory.
    ids = {}
    for row in rows:
        values = {name: value for name, value in row._asdict().items() if name != "id"}
        ids[row.id] = target.scalar(collections.insert().values(values).returning(collections.c.id))
    for table in metadata.sorted_tables:
        if "collection" in table.c and table is not jobs:
            query = select(*(column for column in table.c if not column.name.startswith(OVERFLOW)))
            for chunk in source.execute(query.execution_options(yield_per=1000)).partitions():
                target.execute(table.insert(), [{**row._asdict(), "collection": ids[row.collection]} for row in chunk])
    models = target.scalars(select(chat_dictionaries.c.model)).all()
    for dictionary in source.execute(select(chat_dictionaries).where(chat_dictionaries.c.model.not_in(models))):
        target.execute(chat_dictionaries.insert().values(dictionary._asdict()))
    # In a database that is in use, old keys could be ones that have been revoked since.
    for key in source.execute(select(keys)) if unused else []:
        target.execute(keys.insert().values(key._asdict()))
    return [row.name for row in rows]
