"""The models of the cluster tests, which have no network. Running this downloads and builds them."""

import os

from tests.programs import SMALL_MODEL
from trimtab import Settings
from trimtab.encoder import load_encoder

TIMED_MODEL = os.environ.get("TIMED_MODEL", SMALL_MODEL)

if __name__ == "__main__":
    for model in {SMALL_MODEL, TIMED_MODEL}:
        load_encoder(model, Settings(device="cpu")).runtime.close()
