"""One answer's steering. All of its moves are made by the concept frame."""

import re
from collections.abc import Sequence

import numpy as np

from trimtab.arrays import Floats
from trimtab.concepts.frame import STEP, Frame
from trimtab.concepts.sae import Sae
from trimtab.concepts.steering import Steering
from trimtab.generation.bearing import Bearing
from trimtab.generation.exchange import Aim
from trimtab.generation.words import same_stem

# A steady push either never brings a word on or brings on nothing else. So each word has a dose, in pushes, which
# grows until the word is written. It then starts again from below zero, which prevents a stutter.
FIRST_DOSE = 1.15
GROWTH = 0.055  # for each token
MAX_DOSE = 2.3
AFTERWARDS = -0.5
FOLLOWING = 1.3  # for the next token of a word or a name that has been begun
HOLDING = 0.8  # against a word, throughout, when `add` is negative
OPENING = 4  # tokens over which doses come in, lest the answer open with a bare word
# Once the concept is named the text itself carries it, and the whole steering on top would make the answer circle.
EASING = 0.7  # what each mention leaves of the theme, and of the doses' growth and limit
MIN_EASE = 0.3
RECOVERY = 0.004  # for each token


def frame_of(directions: Floats, centre: Floats) -> Frame:
    """A frame of unit directions (m, d), each active by as much as a state lies past the centre (d,) along it."""
    ones = np.ones(len(directions), np.float32)
    return Frame(Sae(directions, -directions @ centre, 0 * ones, len(directions), ones, directions, centre))


class Course:
    """The way to one aim, and how far along it the answer is."""

    def __init__(self, aim: Aim, bearing: Bearing) -> None:
        self.bearing, self._add, self._scale = bearing, aim.add, aim.scale
        self._weights = np.array([link.weight for link in bearing.links])
        self._doses = np.full(len(bearing.links), FIRST_DOSE)
        self._ease = 1.0 if aim.add > 0 else EASING
        self._next: int | None = None  # the link that would carry on from the last token
        self._word, self._written = "", 0

    def theme(self) -> Steering:
        add = self._add * self._ease * self.bearing.theme_size / STEP
        return Steering({self.bearing.atom: self._scale}, {self.bearing.atom: add})

    def pushes(self) -> list[float]:
        """The `add` of each of its levers, now."""
        if self._add < 0:
            shares = HOLDING * self._weights
        elif self._next is None:
            shares = self._doses * self._weights * min((self._written + 1) / OPENING, 1)
        else:
            shares = FOLLOWING * (np.arange(len(self._doses)) == self._next)
        return (shares * self._add * self.bearing.push_size / STEP).tolist()

    def hear(self, token: int, text: str) -> None:
        if self._add <= 0:
            return
        links = self.bearing.links
        self._word, self._written = re.split(r"\W", self._word[-30:] + text)[-1], self._written + 1
        said = [token == link.token or same_stem(self._word, link.text) for link in links]
        self._ease = max(self._ease * EASING, MIN_EASE) if self._weights @ said else min(self._ease + RECOVERY, 1)
        grown = np.minimum(self._doses + GROWTH * self._ease, MAX_DOSE * self._ease)
        self._doses = np.where(said, np.clip(self._doses, AFTERWARDS, 0) + AFTERWARDS, grown)
        begun = (j for j in range(1, len(links)) if links[j].follows and token == links[j - 1].token)
        self._next = next(begun, None)


class Steerer:
    def __init__(self, aims: Sequence[tuple[Aim, Bearing]]) -> None:
        self._courses = [Course(aim, bearing) for aim, bearing in aims]
        self._themes: dict[tuple[int, Frame], list[Course]] = {}
        for course in self._courses:
            self._themes.setdefault((course.bearing.theme_layer, course.bearing.frame), []).append(course)
        levers = np.concatenate([bearing.levers for _, bearing in aims])
        self._levers, self._word_layer = frame_of(levers, np.zeros(levers.shape[1], np.float32)), aims[0][1].word_layer
        self.layers = sorted({self._word_layer, *(layer for layer, _ in self._themes)})

    def steer(self, layer: int, x: Floats) -> Floats:
        moves = [
            frame.steer(x, Steering.total(course.theme() for course in courses)) - x
            for (at, frame), courses in self._themes.items()
            if at == layer
        ]
        if layer == self._word_layer:
            pushes = (push for course in self._courses for push in course.pushes())
            moves.append(self._levers.steer(x, Steering(add=dict(enumerate(pushes)))) - x)
        return sum(moves, x)  # each from the same state, so that the order of the aims doesn't matter

    def hear(self, token: int, text: str) -> None:
        for course in self._courses:
            course.hear(token, text)
