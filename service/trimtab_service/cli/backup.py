"""`trimtab backup` and `trimtab restore`."""

from pathlib import Path

from trimtab_service.cli.options import Data, settings
from trimtab_service.cli.output import results


def backup(file: Path, data: Data = None) -> None:
    """Write the whole data folder to one new file. A server can keep running."""
    from trimtab.store.backup import back_up

    back_up(settings(data).data, file)
    results.print(f"Backed up to {file} ({file.stat().st_size / 2**20:,.1f} MiB).")


def restore(file: Path, data: Data = None) -> None:
    """Add a backup's collections to the data folder, and to a new folder its keys. It overwrites nothing."""
    from trimtab.store.backup import restore_into

    results.print(f"Restored: {', '.join(restore_into(settings(data).data, file)) or 'no collections'}.")
