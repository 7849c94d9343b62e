"""What passes between the two processes."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from trimtab.arrays import Floats

Role = Literal["query", "document", "text"]
Text = tuple[Role, str]
Run = dict[str, dict[str, float]]
"""For each query's id, its documents' ids and scores."""

COMPLETE = "MTEB"


@dataclass(frozen=True)
class Source:
    name: str
    local: Path | None = None  # None is the hub
    split: str | None = None  # None is the task's own


@dataclass(frozen=True)
class Task:
    name: str
    category: str  # MTEB's task type
    metric: str
    standing: str  # `COMPLETE`, or why the score is not an MTEB score


@dataclass(frozen=True)
class Ranking:
    """The searches of one split and subset of a retrieval or reranking task. Texts are under their ids."""

    documents: dict[str, str]
    queries: dict[str, str]
    candidates: dict[str, list[str]] | None  # for reranking, the documents that each query may return
    depth: int


@dataclass
class Questions:
    """All that a task asks of a model. It holds no label."""

    texts: dict[Text, None] = field(default_factory=dict)  # an ordered set
    rankings: list[Ranking] = field(default_factory=list)


@dataclass(frozen=True)
class Answers:
    """A run for each ranking, or if there is none, a vector for each text; both in the questions' order."""

    runs: list[Run]
    vectors: Floats
