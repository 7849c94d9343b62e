"""`trimtab backup` and `trimtab restore`."""

from pathlib import Path

from trimtab_service.cli.options import Data, settings, store
from trimtab_service.cli.output import results


def backup(file: Path, data: Data = None) -> None:
    """Write the whole database to one new file. A server can keep running."""
    from trimtab.store.backup import back_up

    source = back_up(settings(data), file)
    results.print(f"Backed up {source} to {file} ({file.stat().st_size / 2**20:,.1f} MiB).")


def restore(file: Path, data: Data = None) -> None:
    """Add a backup's collections to the database, and to a new database its keys. It overwrites nothing."""
    from trimtab.store.backup import restore_into

    with store(data) as target:
        results.print(f"Restored into {target.name}: {', '.join(restore_into(target, file)) or 'no collections'}.")
