"""Reaching a Ray cluster. Import this before Ray, which otherwise reports its use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from trimtab.errors import TrimtabError

# With only the first, a head node still tells Ray's makers that it has been switched off. Nodes inherit both.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_USAGE_STATS_REPORT_URL="")


def require_ray() -> None:
    if find_spec("ray") is None:
        raise TrimtabError('This needs Ray. In Trimtab\'s folder, run pip install ".[cluster]", or use ./run.sh.')


@contextmanager
def joined() -> Iterator[dict[str, float]]:
    """Connect to the cluster at RAY_ADDRESS, or else the one that this machine is in, and give its resources."""
    require_ray()
    import ray

    try:
        ray.init(address="auto", log_to_driver=False, logging_level="error")
    except (ConnectionError, ray.exceptions.RayError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise TrimtabError(
            f"Can't join a Ray cluster. Run this on one of its nodes, which 'trimtab node' starts. Ray says: {cause}"
        ) from None
    try:
        yield ray.cluster_resources()
    finally:
        ray.shutdown()
