"""`trimtab node`."""

import os
import re
import signal
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from trimtab.errors import InvalidInput
from trimtab_service.cli.options import Data, settings
from trimtab_service.cli.output import notices

PASSING_ON = {"allow_extra_args": True, "ignore_unknown_options": True}
DEPLOY_TRIES = 20  # while the head node starts


def node(
    context: typer.Context,
    join: Annotated[str | None, typer.Option(help="The head node's HOST:PORT. Without it, this is the head.")] = None,
    serve: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A Ray Serve config for the head to deploy.")
    ] = None,
    data: Data = None,
) -> None:
    """Run a Ray node, with its usage reports off. Other options go to `ray start`."""
    from trimtab_indexer.cluster import require_ray

    require_ray()
    chosen = settings(data)
    if serve and join:
        raise InvalidInput("Give --serve to the head node, which deploys it on them all.")
    if serve and not chosen.database_url:
        raise InvalidInput("Replicas share their data through PostgreSQL. Set TRIMTAB_DATABASE_URL on every node.")
    os.environ["TRIMTAB_DATA"] = str(chosen.data.absolute())
    if not join and not (marker := Path("~/ray_bootstrap_config.yaml").expanduser()).exists():
        marker.write_text("{}  # While this file is here, Ray doesn't ask metadata addresses which cloud it is in.\n")

    ray = _program("ray", "start", "--block", f"--address={join}" if join else "--head", *context.args)
    with subprocess.Popen(ray, stdout=sys.stderr) as running:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: running.terminate())
        if serve:
            _deploy(serve, running)
    raise typer.Exit(running.returncode != 0)


def _deploy(config: Path, head: subprocess.Popen[bytes]) -> None:
    for _ in range(DEPLOY_TRIES):
        with suppress(subprocess.TimeoutExpired):
            head.wait(3)
            return
        done = subprocess.run(_program("serve", "deploy", str(config)), capture_output=True, text=True)
        if done.returncode == 0:
            notices.print(f"Deployed {config}. 'serve status' shows the replicas.")
            return
        cause = re.split(r"^(?=[\w.]+Error: )", done.stderr, flags=re.MULTILINE)[-1].strip()  # less the traceback
        if cause.startswith(("pydantic", "yaml")):  # the file is at fault
            break
    head.terminate()
    raise InvalidInput(f"Ray Serve didn't take '{config}': {cause}")


def _program(name: str, *args: str) -> list[str]:
    return [str(Path(sysconfig.get_path("scripts"), name)), *args]
