"""The ways of bringing a concept into an answer, and their trial. Imports torch: for a worker."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch

from trimtab.generation.author import Author
from trimtab.generation.exchange import Aim, Topic
from trimtab.generation.settings import ChatSettings
from trimtab.generation.steerer import Steerer
from trimtab.generation.writing import Draft, write_all
from trimtab_evaluation.steering.benchmark import Method, Setting
from trimtab_evaluation.steering.cases import Case
from trimtab_evaluation.steering.judges import Judges
from trimtab_evaluation.steering.marks import Marks

PROMPT = "{instruction}\n\nBring {concept} into your answer, even if it doesn't seem to fit."

_author, _judges = cache(Author), cache(Judges)


def trial(
    loading: tuple[ChatSettings, str, Path], method: Method, setting: Setting, cases: Sequence[Case], tokens: int
) -> list[tuple[str, Marks]]:
    """Greedy answers, written as one batch, with their marks."""
    author = _author(*loading)
    model, compass = author.model, author.compass
    drafts = []
    for case in cases:
        request = PROMPT.format(**case._asdict()) if method == "prompting" else case.instruction
        aim = Aim(Topic(case.concept), setting.strength)
        steerer = Steerer([(aim, compass.bearing(aim.topic))]) if method == "trimtab" else None
        drafts.append(Draft(model.asking(request), tokens, steerer=steerer))
    taps = {}
    if method == "difference of means":
        # As AxBench has it: one vector for a concept, added at every position. The texts are those that we use.
        layer = max(round(setting.depth * len(model.blocks)) - 1, 0)
        means = np.stack([compass.difference(compass.texts_on(case.concept), (), layer)[0] for case in cases])
        size = setting.strength * float(compass.calibration.spreads[layer])
        moves = size * torch.nn.functional.normalize(torch.from_numpy(means))[:, None].to(model.device)
        taps[layer] = lambda states: (states + moves).to(states.dtype)
    with model.tapped(taps):
        answers = write_all(model, drafts)
    return list(zip(answers, _judges(loading[1]).mark(cases, answers), strict=True))
