"""The worker's side: mteb runs a task once to show what it asks, and then once for each set of answers."""

import logging
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import datasets
import numpy as np
from mteb._create_dataloaders import _retrieval_texts
from mteb._set_seed import _set_seed
from mteb.abstasks import AbsTaskRetrieval
from mteb.similarity_functions import cos_sim, pairwise_cos_sim
from mteb.types import PromptType

from trimtab.arrays import Floats
from trimtab.encoder import Identity
from trimtab.errors import InvalidInput
from trimtab_evaluation.mteb_tasks.exchange import Answers, Questions, Ranking, Role, Run, Source, Task, Text
from trimtab_evaluation.mteb_tasks.loading import load_task

datasets.disable_progress_bars()
logging.getLogger("mteb").setLevel(logging.ERROR)
_loaded = cache(load_task)


class _Embedder:
    """mteb's `EncoderProtocol`."""

    mteb_model_meta = None
    similarity, similarity_pairwise = staticmethod(cos_sim), staticmethod(pairwise_cos_sim)

    def __init__(self, embed: Callable[[list[Text]], Floats]) -> None:
        self._embed = embed

    def encode(self, inputs: Any, *, prompt_type: Any = None, **_: object) -> Floats:
        role: Role = prompt_type.value if prompt_type else "text"
        return self._embed([(role, text) for batch in inputs for text in batch["text"]])


class _Searcher:
    """mteb's `SearchProtocol`."""

    mteb_model_meta = None

    def __init__(self, rank: Callable[[Callable[[], Ranking]], Run]) -> None:
        self._rank = rank

    def index(self, corpus: Any, **_: object) -> None:
        self._corpus = corpus

    def search(self, queries: Any, *, top_k: int, top_ranked: Any = None, **_: object) -> Run:
        def ranking() -> Ranking:
            documents = dict(zip(self._corpus["id"], _retrieval_texts(self._corpus, PromptType.document), strict=True))
            asked = dict(zip(queries["id"], _retrieval_texts(queries, PromptType.query), strict=True))
            return Ranking(documents, asked, top_ranked and {id: list(top_ranked.get(id, [])) for id in asked}, top_k)

        return self._rank(ranking)


def describe(source: Source) -> Task:
    task, _, standing = _loaded(source)
    return Task(task.metadata.name, task.metadata.type, task.metadata.main_score, standing)


def ask(source: Source) -> Questions:
    """Run the task on throwaway answers. Its sampling is seeded, so later runs ask the same."""
    questions, noise = Questions(), np.random.default_rng(0)

    def embed(texts: list[Text]) -> Floats:
        questions.texts.update(dict.fromkeys(texts))
        return noise.normal(size=(len(texts), 4)).astype(np.float32)

    def rank(read: Callable[[], Ranking]) -> Run:
        questions.rankings.append(ranking := read())
        questions.texts.update({("document", text): None for text in ranking.documents.values()})
        questions.texts.update({("query", text): None for text in ranking.queries.values()})
        return {id: {next(iter(ranking.documents)): 1.0} for id in ranking.queries}

    _evaluate(source, _Embedder(embed), _Searcher(rank))
    return questions


def score(source: Source, texts: list[Text], answers: Answers) -> float:
    """The task's main score out of 100: the mean over its splits and subsets."""
    rows, runs = {text: i for i, text in enumerate(texts)}, iter(answers.runs)
    embedder = _Embedder(lambda asked: answers.vectors[[rows[text] for text in asked]])
    return 100 * _evaluate(source, embedder, _Searcher(lambda _: next(runs)))


def raw_length(identity: Identity, texts: list[str], prefix: str) -> float:
    """The mean length of the model's vectors before they are normalised, which Trimtab's runtimes don't give."""
    from trimtab.encoder.reference import load

    model = load(identity.model, identity.revision, "cpu")
    for step in model:
        if type(step).__name__ == "Normalize":
            step.forward = lambda features, **_: features
    return float(np.linalg.norm(model.encode(texts, prompt=prefix, show_progress_bar=False), axis=1).mean())


def _evaluate(source: Source, embedder: _Embedder, searcher: _Searcher) -> float:
    task, splits, _ = _loaded(source)
    task.rng_state, task.np_rng = _set_seed(task.seed)
    model = searcher if isinstance(task, AbsTaskRetrieval) else embedder
    try:
        with warnings.catch_warnings(action="ignore"):  # of undefined side metrics, and of mteb's fixed max_iter
            results = [task.evaluate(model, split, encode_kwargs={"batch_size": 1024}) for split in splits]
    except ValueError as error:
        raise InvalidInput(f"mteb can't score {task.metadata.name} ({error}). Check the task's data.") from None
    return float(np.mean([scores["main_score"] for subsets in results for scores in subsets.values()]))
