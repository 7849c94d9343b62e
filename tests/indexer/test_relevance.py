import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from trimtab_indexer.relevance import ndcg

IDS = st.sampled_from("abcdefghijklmnopqrst")


@given(st.lists(IDS, min_size=1, unique=True), st.dictionaries(IDS, st.integers(0, 3), min_size=1))
def test_ndcg_is_trec_evals(ranking, grades):
    run = {"query": {id: float(-rank) for rank, id in enumerate(ranking)}}
    expected = pytrec_eval.RelevanceEvaluator({"query": grades}, {"ndcg_cut.10"}).evaluate(run)
    assert ndcg(ranking, grades) == pytest.approx(expected["query"]["ndcg_cut_10"])
