"""Draw the corrections that an operator might make, and judge a ranking by one."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from trimtab_evaluation.corrections.needs import Need
from trimtab_evaluation.corrections.testbed import Ranker
from trimtab_indexer.relevance import TOP, ndcg

WITHIN = 5
DEPTH = TOP + 2  # a full top of other documents, wherever the two corrected ones are


@dataclass(frozen=True)
class Case:
    need: Need
    prefer: str
    avoid: str

    @property
    def query(self) -> str:
        return self.need.query

    @property
    def correction(self) -> dict[str, object]:
        return {"prefer": [self.prefer], "avoid": [self.avoid], "within": WITHIN}

    def met(self, ranking: Sequence[str]) -> bool:
        return self.prefer in ranking[:WITHIN] and self.avoid not in ranking[:WITHIN]

    def fixed(self, rank: Ranker, query: str) -> bool:
        """Whether prefer outranks avoid, however far down both are."""
        return rank(query, 1, (self.prefer, self.avoid)) == [self.prefer]

    def ndcg(self, ranking: Sequence[str]) -> float | None:
        """Over the other documents, so that merely moving these two gains nothing. None if none is relevant."""
        pair = {self.prefer, self.avoid}
        if self.need.relevant <= pair:
            return None
        grades = {id: grade for id, grade in self.need.grades.items() if id not in pair}
        return ndcg([id for id in ranking if id not in pair], grades)


def draw(need: Need, plain: Ranker, seed: int) -> list[Case]:
    """Avoid the best-ranked wrong document of the top 10, and prefer a relevant one from below it.

    The wanted sense of a bare word can lie far down, whereas an operator finds a better answer in the top 100.
    """
    draws, depth = (5, 100) if need.wrong is None else (2, 1000)
    ranking = plain(need.query, depth, None)
    avoid = next((id for id in ranking[:TOP] if need.is_wrong(id)), None)
    if avoid is None:
        return []
    below = [id for id in ranking[ranking.index(avoid) :] if id in need.relevant]
    # Seeded for each need, so that its cases don't depend on which others are in the run.
    drawn = random.Random(f"{seed} {need.id}").sample(below, min(draws, len(below)))
    return [Case(need, prefer, avoid) for prefer in drawn]
