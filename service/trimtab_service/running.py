"""How a process that serves the API is set up, alone or as a replica."""

import logging

import numpy as np  # noqa: F401 (BLAS must be loaded to be limited)
from threadpoolctl import threadpool_limits

from trimtab_service.logs import log_as_a_server


def act_as_a_server() -> None:
    log_as_a_server()
    for package in ("trimtab", "trimtab_indexer", "trimtab_service"):
        logging.getLogger(package).setLevel(logging.INFO)
    threadpool_limits(1, "blas")  # after each small product, idle BLAS threads would spin on the encoder's cores
