"""`trimtab eval mining`."""

from pathlib import Path
from typing import Annotated

import typer

from trimtab_service.cli.evaluate.options import print_rows, require_extra
from trimtab_service.cli.mine import Repair
from trimtab_service.cli.options import AsJson, Data, Model, settings
from trimtab_service.cli.output import progress_bars


def mining(
    folder: Annotated[Path, typer.Argument(help="A BEIR folder with train and test qrels.")],
    model: Model = None,
    repair: Repair = True,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Mine rules from the train split and score them on the test split, beside a linear adapter."""
    require_extra()
    from trimtab_evaluation.mined import measure_mining

    chosen = settings(data)
    with progress_bars() as progress:
        rows = measure_mining(folder, chosen.model_copy(update={"model": model or chosen.model}), repair, progress)
    print_rows(rows, as_json)
