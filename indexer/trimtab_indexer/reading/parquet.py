"""Records from Parquet, a batch of rows at a time."""

import logging
import math
from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from trimtab.errors import InvalidInput

log = logging.getLogger(__name__)


def parquet_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    import pyarrow
    import pyarrow.parquet

    try:
        with path.open("rb") as stream, pyarrow.parquet.ParquetFile(stream) as file:
            schema = file.schema_arrow
            binary = [field.name for field in schema if "binary" in str(field.type)]
            for name in binary:
                log.warning("%s: the column %r holds bytes, and is left out.", path, name)
            batches = file.iter_batches(1024, columns=[name for name in schema.names if name not in binary])
            rows = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))
            for number, row in enumerate(rows, 1):
                yield f"{path}, row {number}", as_json(row)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InvalidInput(f"Can't read {path} as Parquet: {error}") from None


def as_json(value: Any) -> Any:
    """Dates become ISO text, which sorts as they do. NaN is how pandas writes a missing value."""
    match value:
        case float():
            return value if math.isfinite(value) else None
        case str() | int() | None:
            return value
        case dict():
            return {str(name): as_json(item) for name, item in value.items()}
        case list():
            return [as_json(item) for item in value]
        case Decimal():
            return int(value) if value == int(value) else float(value)
        case date() | time():
            return value.isoformat()
    return str(value)
