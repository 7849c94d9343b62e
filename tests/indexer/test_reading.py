"""Tables and JSON, as people save them."""

import csv
import gzip
import io
import json
import re
from datetime import date
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from trimtab import Document
from trimtab.errors import InvalidInput
from trimtab_indexer.reading import Layout, read_documents

ROWS = [
    {"id": "007", "title": "Café", "text": 'He said "no", twice; loudly.', "year": 2020, "post": "02134"},
    {"id": "8", "title": "", "text": "Two\nlines", "year": 1999, "post": "90210"},
]
CLEAN = [
    Document(id=r["id"], title=r["title"], text=r["text"], metadata={"year": r["year"], "post": r["post"]})
    for r in ROWS
]


def table(rows=ROWS, **dialect):
    writer = csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | dialect)
    writer.writerows([list(rows[0]), *(row.values() for row in rows)])
    return text.getvalue()


def jsonl(rows=ROWS, **options):
    return "".join(json.dumps(row, **options) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(name, content, **layout):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [document for _, document in read_documents(tmp_path / name, Layout(**layout))]

    return read


SAVED = {
    "plain.csv": table(),
    "plain.tsv": table(delimiter="\t"),
    "semicolons.csv": table(delimiter=";"),
    "tabs.csv": table(delimiter="\t"),
    "excel.CSV": "\ufeffsep=;\r\n" + table(delimiter=";").replace("\n", "\r\n") + ";;;;\r\n;;;;\r\n",
    "quoted.csv": table(quoting=csv.QUOTE_ALL),
    "case.csv": table().replace("id,title,text", "Doc ID , TITLE, Content"),
    "titled.csv": 'Our "best" texts, 2024\nDescription,An export\n\n' + table(),
    "titled.tsv": "Our texts\t\t\t\t\n\t\t\t\t\n" + table(delimiter="\t"),
    "gaps.csv": table().replace("\n8,", "\n\n,,,,\n  \n8,"),
    "trailing.csv": table(lineterminator=",\n"),
    "joined.csv": table(ROWS[:1]) + table(ROWS[1:]),
    "packed.csv.gz": gzip.compress(table().encode()),
    "plain.jsonl": jsonl(),
    "windows.jsonl": "\ufeff" + jsonl(ensure_ascii=False).replace("\n", "\r\n\r\n"),
    "beir.jsonl.gz": gzip.compress(jsonl().replace('"id"', '"_id"').encode()),
    "case.jsonl": jsonl().replace('"id"', '"ID"').replace('"text"', '"Text"'),
    "indented.jsonl": jsonl(indent=2),
    "array.jsonl": json.dumps(ROWS, indent=2),
    "array.json": json.dumps(ROWS),
    "lines.json": jsonl(),
    "wrapped.json": json.dumps({"count": 2, "documents": ROWS}, indent=2),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_as_the_clean_one_however_it_was_saved(read, name):
    assert read(name, SAVED[name]) == CLEAN


@pytest.mark.parametrize("separator", ",;\t")
@given(texts=st.lists(st.text('ab ,;|"\t\né', min_size=1).map(lambda text: f"{text}.".strip()), min_size=1))
def test_whatever_a_spreadsheet_quotes_comes_back(tmp_path, separator, texts):
    # A TSV cell whose further lines look like rows is ambiguous, and the next test has that case.
    assume(separator != "\t" or not any(re.search(r"\n *[^\s].*\t", text) for text in texts))
    rows = [{"id": str(i), "text": text} for i, text in enumerate(texts)]
    (file := tmp_path / "any.csv").write_text(table(rows, delimiter=separator), encoding="utf-8")
    assert [document.text for _, document in read_documents(file)] == texts


@pytest.mark.parametrize("header", ["", "id\ttext\n"])
@pytest.mark.parametrize("texts", [['"An open quote, alone', 'and one that closes"'], ['"Hi" said she, to him', "x"]])
def test_quotes_are_characters_in_ms_marco_s_tsv(read, caplog, header, texts):
    found = read("collection.tsv", header + "".join(f"{i}\t{text}\n" for i, text in enumerate(texts)))
    assert [(document.id, document.text) for document in found] == [("0", texts[0]), ("1", texts[1])]
    assert ("quotes as text" in caplog.text) == bool(header and texts[1].endswith('"'))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"id": 1, "text": "a"}\n\n{"id": 2,\n', "a.jsonl, line 3 is not valid JSON"),
        ("a.jsonl", '{"id": 1, "text": "a"}\n{"id": 2, "txet": "b"}', "line 2 has no 'text'"),
        ("a.jsonl", '{"id": 1, "text": "a"}\n{"text": "b"}', "line 2 has no 'id'"),
        ("a.json", '[\n{"id": 1, "text": "a"},\n]', "a.json, line [23] is not valid JSON"),
        ("a.json", '[{"id": 1, "text": "a"}, 5]', "item 2 is not a JSON object"),
        ("a.csv", "sku,text\nx,hello", "no 'id' column.*'sku', 'text'.*--id-column.*--make-ids"),
        ("a.tsv", "sku\tblurb\nx\tA shoe for long walks", "no 'text' column.*'sku', 'blurb'.*--text-column"),
        ("a.tsv", "This film was the best I have ever seen\t1\n", "--header"),
        ("a.csv", "id,body,abstract\n1,a,b", "any of 'body', 'abstract'.*--text-column"),
        ("a.csv", "id,text,text\n1,a,b", "two columns named 'text'"),
        ("a.csv", 'id,text\n1,"two\nlines"\n2,one, two', "line 4 has 3 cells.*quotes"),
        ("a.csv", 'id,text\n1,"open\n2,b\n', "line 2 has a stray or unclosed quote"),
        ("a.csv", "id,text\n1,a\n2,\n", "line 3 is blank.*--skip-blank"),
        ("a.csv", "id,text\n9.78E+12,a\n", "line 2: a spreadsheet has rounded the id"),
        ("a.csv", "id,text\n1,café".encode("cp1252"), "not UTF-8.*--encoding"),
        ("a.csv.gz", gzip.compress(b"id,text\n1,a")[:-6], "Can't read"),
        ("a.parquet", b"not one", "as Parquet"),
    ],
)
def test_what_is_broken_or_ambiguous_is_named(read, name, content, message):
    with pytest.raises(InvalidInput, match=message):
        read(name, content)


def test_options_name_what_can_t_be_found(read):
    faq = "K1;Why?;Because é.;web\nK2;;;\n".encode("utf-16")
    layout = {"header": ("Key", "Q", "A", "via"), "id_column": "key", "text_columns": ("Q", "A"), "skip_blank": True}
    expected = Document(id="K1", title="Why?", text="Why?\n\nBecause é.", metadata={"via": "web"})
    assert read("faq.csv", faq, title_column="q", encoding="utf-16", **layout) == [expected]
    with pytest.raises(InvalidInput, match="no column 'name' for --title-column"):
        read("a.csv", table(), title_column="name")
    with pytest.raises(InvalidInput, match="no text encoding 'ansii'"):
        read("a.csv", table(), encoding="ansii")


def test_made_ids_follow_the_content_and_not_the_order(read):
    one, other = (read("a.csv", f"text\n{rows}", make_ids=True) for rows in ("a\nb\n", "b\na\n"))
    assert one == other[::-1] and one[0].id != one[1].id


def test_a_column_of_numbers_is_numbers_unless_they_are_codes(read):
    content = (
        "id,text,price,sold,userID,Zip Code,batch,card,floor\n"
        "1,a,1.50,TRUE,5,90210,010,4111111111111111111,2\n"
        "2,b,N/A,false,6,,11,4111111111111111112,3\n"
    )
    codes = {"userID": "5", "Zip Code": "90210", "batch": "010", "card": "4111111111111111111", "floor": "2"}
    first, second = read("a.csv", content, string_columns=("floor",))
    assert first.metadata == {"price": 1.5, "sold": True, **codes}
    assert second.metadata == {"sold": False, "userID": "6", "batch": "11", "card": "4111111111111111112", "floor": "3"}


@pytest.mark.parametrize(
    ("cell", "decimal", "number"), [("1.234", ",", 1234), ("1.234", ".", 1.234), ("1.234,5", ",", 1234.5)]
)
def test_an_ambiguous_number_stays_text_with_a_warning_until_its_mark_is_given(read, caplog, cell, decimal, number):
    content = f"id;text;price\n1;a;7\n2;b;{cell}\n"
    assert [document.metadata["price"] for document in read("a.csv", content)] == ["7", cell]
    assert all(part in caplog.text for part in ("line 3", repr(cell), "--decimal"))
    assert [document.metadata["price"] for document in read("a.csv", content, decimal=decimal)] == [7, number]


def test_parquet_keeps_its_types_and_leaves_out_bytes_and_embeddings(tmp_path, caplog):
    row = {"id": 5, "text": "a", "day": date(2020, 3, 4), "cost": Decimal("1.50"), "gap": float("nan"), "tags": ["x"]}
    rows = pyarrow.Table.from_pylist([row | {"image": b"\xff", "embedding": [0.5] * 64}])
    pyarrow.parquet.write_table(rows, file := tmp_path / "a.parquet")
    [(place, document)] = read_documents(file)
    assert (place, document.id, document.vector) == (f"{file}, row 1", "5", None)
    assert document.metadata == {"day": "2020-03-04", "cost": 1.5, "gap": None, "tags": ["x"]}
    assert "'image'" in caplog.text and "--vector-column" in caplog.text
    assert next(read_documents(file, Layout(vector_column="embedding")))[1].vector == [0.5] * 64
