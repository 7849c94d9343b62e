import gzip
import json

import pytest

from trimtab.errors import InvalidInput
from trimtab_indexer.judgements import Judged, Triplet, read_qrels, read_triplets

CLEAN = [Triplet("jaguar speed", 'The "cat", in a sprint; fast.', "The car at speed."), Triplet("007", "Bond", "Café")]
RAW = "".join("\t".join(triplet) + "\n" for triplet in CLEAN)
QUOTED = 'jaguar speed{0}"The ""cat"", in a sprint; fast."{0}The car at speed.\n007{0}Bond{0}Café\n'
OBJECTS = [triplet._asdict() for triplet in CLEAN]
SAVED = {
    "marco.tsv": RAW,
    "no-suffix": RAW,
    "marco.tsv.gz": gzip.compress(RAW.encode()),
    "header.tsv": "query\tpositive\tnegative\n" + RAW,
    "spreadsheet.tsv": QUOTED.format("\t"),
    "bare.csv": QUOTED.format(","),
    "excel.csv": ("\ufeffTriplets;;\n;;\nQuery;Positive Passage;NEG\n" + QUOTED.format(";")).replace("\n", "\r\n\r\n"),
    "order.tsv": "negative\tpositive\tanchor\tnote\n" + "".join("\t".join([*t[::-1], "x"]) + "\n" for t in CLEAN),
    "objects.jsonl": "\n".join(map(json.dumps, OBJECTS)),
    "arrays.jsonl": "\n".join(map(json.dumps, CLEAN)),
    "lists.jsonl": "\n".join(json.dumps({"query": q, "pos": [p], "neg": [n]}) for q, p, n in CLEAN),
    "objects.json": json.dumps(OBJECTS, indent=1),
    "arrays.json": json.dumps(CLEAN),
    "wrapped.json": json.dumps({"triplets": OBJECTS}),
}


def written(file, content):
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


@pytest.mark.parametrize("name", SAVED)
def test_triplets_read_the_same_however_they_were_saved(tmp_path, name):
    assert list(read_triplets(written(tmp_path / name, SAVED[name]))) == CLEAN


def test_ms_marco_s_quotes_are_characters(tmp_path):
    rows = [("what is a b", '"Open and never closed', '"Whole"'), ("q", "p", 'closed here"')]
    assert list(read_triplets(written(tmp_path / "a.tsv", "".join("\t".join(row) + "\n" for row in rows)))) == rows


@pytest.mark.parametrize("name", ["marco.tsv", "bare.csv", "objects.jsonl"])
def test_triplets_come_before_the_rest_of_the_file_is_read(tmp_path, name):
    stream = read_triplets(written(tmp_path / name, (SAVED[name].strip() + "\n") * 50 + "broken\n"))
    assert next(stream) == CLEAN[0]
    with pytest.raises(InvalidInput, match="line 101"):
        list(stream)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "q\tgood\tbad\n" + RAW, "named 'query', 'positive' and 'negative'.*'q', 'good', 'bad'"),
        ("a.tsv", "A long passage that is the wrong answer\tA long passage\tquery\n", "named 'query'"),
        ("a.tsv", "1\t22\t333\n", "line 1 holds ids"),
        ("a.tsv", "My triplets\n" + RAW, "line 1 has 1 cell.*title"),
        ("a.csv", "query,positive,negative\nq,,n\n", "line 2 has no text for the positive"),
        ("a.jsonl", '["q", "p"]', "line 1 should be a query, a positive and a negative"),
        ("a.tsv", RAW.encode("cp1252"), r"not UTF-8 text\. Save it as UTF-8\.$"),
    ],
)
def test_triplets_that_are_broken_or_ambiguous_are_named(tmp_path, name, content, message):
    with pytest.raises(InvalidInput, match=message):
        list(read_triplets(written(tmp_path / name, content)))


def test_qrels_are_joined_to_their_queries(tmp_path):
    (tmp_path / "qrels").mkdir()
    written(tmp_path / "queries.jsonl.gz", gzip.compress(b'{"_id": "01", "text": "jaguar"}\n'))
    written(tmp_path / "qrels/test.tsv", "query-id\tcorpus-id\tscore\n01\tcat\t2\n01\tcar\t0\n")
    assert read_qrels(tmp_path) == [Judged("01", "jaguar", {"cat": 2, "car": 0})]
    with pytest.raises(InvalidInput, match="line 1 judges the query '1'"):
        read_qrels(written(tmp_path / "qrels/dev.tsv", "1 0 cat 1\n"))
