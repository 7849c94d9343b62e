"""The `steer` list of a request, as a steering."""

from collections.abc import Sequence

import numpy as np

from trimtab.arrays import unit
from trimtab.concepts.catalogue import Catalogue, Edit, Phrase
from trimtab.concepts.frame import STEP
from trimtab.concepts.steering import Steering
from trimtab.encoder import Encoder

MAX_STEER = 64


def steering_for(steer: Sequence[Edit | Phrase], catalogue: Catalogue, encoder: Encoder) -> Steering:
    shift = None
    if phrases := [item for item in steer if isinstance(item, Phrase)]:
        # Less the empty query, a phrase's vector is what it says, without what every query has in common.
        directions = unit(encoder.queries([phrase.text for phrase in phrases]) - encoder.neutral)
        shift = STEP * np.array([phrase.add for phrase in phrases], np.float32) @ directions
    return catalogue.steering([item for item in steer if isinstance(item, Edit)], shift)
