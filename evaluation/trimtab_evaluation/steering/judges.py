"""Three local models that read answers. Imports torch: for a worker."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from trimtab.errors import ModelUnavailable
from trimtab.generation.model import LanguageModel, Tensor
from trimtab.generation.settings import ChatSettings
from trimtab_evaluation.steering.cases import Case
from trimtab_evaluation.steering.marks import JUDGES, Marks

BATCH = 8


class Judges:
    def __init__(self, device: str) -> None:
        self._reader = LanguageModel(ChatSettings(model=JUDGES["fluency"], dtype="auto", context=8192), device)
        self._entailment, self._relevance = (self._pair_scorer(JUDGES[kind]) for kind in ("concept", "instruction"))

    def mark(self, cases: Sequence[Case], answers: Sequence[str]) -> list[Marks]:
        marks: list[Marks] = []
        for start in range(0, len(cases), BATCH):
            concepts, instructions = zip(*cases[start : start + BATCH], strict=True)
            texts = [answer or "." for answer in answers[start : start + BATCH]]
            mentions, about = (
                self._entailment(texts, [f"This text {claim} {concept}." for concept in concepts]).softmax(-1)[:, 0]
                for claim in ("mentions", "is about")
            )
            readings = mentions, about, self._relevance(instructions, texts)[:, 0], self._surprise(instructions, texts)
            marks += map(Marks.given, texts, *(reading.tolist() for reading in readings))
        return marks

    def _surprise(self, instructions: Sequence[str], answers: Sequence[str]) -> Tensor:
        """Each answer's mean loss, in nats a token, as an answer to its instruction."""
        model = self._reader
        pairs = [(model.asking(asked), model.tokens(said)) for asked, said in zip(instructions, answers, strict=True)]
        logits = model.logits(model.padded([prompt + said for prompt, said in pairs])[0], {}).cpu()
        loss = torch.nn.functional.cross_entropy
        return torch.stack(
            [
                loss(row[len(p) - 1 :][: len(said)], torch.tensor(said))
                for row, (p, said) in zip(logits, pairs, strict=True)
            ]
        )

    def _pair_scorer(self, name: str) -> Callable[[Sequence[str], Sequence[str]], Tensor]:
        try:
            tokenize = partial(AutoTokenizer.from_pretrained(name), padding=True, truncation=True, return_tensors="pt")
            net = AutoModelForSequenceClassification.from_pretrained(name, dtype=self._reader.net.dtype)
        except OSError as error:
            raise ModelUnavailable(f"Can't download the judge {name}. Check the network.") from error
        net = net.to(self._reader.device).eval().requires_grad_(False)
        return lambda first, second: net(**tokenize(list(first), list(second)).to(net.device)).logits.float()
