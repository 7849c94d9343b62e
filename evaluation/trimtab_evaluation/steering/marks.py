"""From the judges' readings to AxBench's marks: 0, 1 or 2 for each of three things, and their harmonic mean."""

import re
from dataclasses import dataclass
from statistics import harmonic_mean
from typing import Self

JUDGES = {
    "concept": "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    "instruction": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "fluency": "HuggingFaceTB/SmolLM2-360M-Instruct",
}


@dataclass(frozen=True)
class Marks:
    concept: int
    instruction: int
    fluency: int

    @classmethod
    def given(cls, answer: str, mentions: float, about: float, relevance: float, surprise: float) -> Self:
        """From the probabilities that it mentions and is about the concept, a relevance logit, and nats a token."""
        repeated = repetition(answer)
        return cls(
            concept=2 if about > 0.5 else int(mentions > 0.5),
            instruction=(relevance > -5) + (relevance > 0),
            fluency=(surprise < 2.5 and repeated < 0.2) + (surprise < 1.8 and repeated < 0.1),
        )

    @property
    def combined(self) -> float:
        return float(harmonic_mean([self.concept, self.instruction, self.fluency]))

    @property
    def success(self) -> bool:
        """On the concept, and fluent."""
        return self.concept > 0 and self.fluency > 0


def repetition(text: str) -> float:
    """The share of its runs of three words that it has had before. A loop is no surprise to a language model."""
    words = re.findall(r"\w+", text.casefold())
    runs = list(zip(words, words[1:], words[2:], strict=False))
    return 1 - len(set(runs)) / len(runs) if len(runs) > 2 else 1
