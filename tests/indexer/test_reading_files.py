"""Folders, and the files that are one document each."""

import gzip
from pathlib import Path

import pypdf
import pytest
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from trimtab.errors import InvalidInput
from trimtab_indexer.reading import Layout, document_files, read_documents


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("Some text.")


def only(file, **layout):
    [(_, document)] = read_documents(file, Layout(**layout))
    return document


def pdf(file, *pages, password=None):
    writer = pypdf.PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for text in pages:
        page, content = writer.add_blank_page(300, 300), ContentStream(None, writer)
        page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
        content.set_data(f"BT /F 12 Tf 10 200 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    writer.add_metadata({"/Title": "Manual"})
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file)
    return file


def test_a_folder_gives_its_files_and_says_what_it_skipped(tmp_path):
    make(tmp_path, "a.MD", "sub/b.txt", "c.png", ".env.txt", ".git/d.txt", "data/e.json", "sub/old/f.md", "g.json")
    (tmp_path / "loop").symlink_to(tmp_path)
    files, skipped = document_files([tmp_path, tmp_path / "sub/../a.MD"], tmp_path / "data", ["old", "g.*"])
    assert files == [tmp_path / "a.MD", tmp_path / "sub/b.txt"]
    assert {path.name: why for path, why in skipped.items()} == {
        ".env.txt": "hidden",
        ".git": "hidden",
        "c.png": "not a known kind of file",
        "data": "the data folder",
        "g.json": "excluded",
        "loop": "a link to a folder",
        "old": "excluded",
    }
    assert not document_files([tmp_path / "data", tmp_path / ".env.txt"], tmp_path / "data").files
    with pytest.raises(InvalidInput, match="no file or folder"):
        document_files([tmp_path / "absent"])


def test_a_test_set_s_folder_gives_only_its_corpus(tmp_path):
    make(tmp_path, "beir/corpus.jsonl.gz", "beir/queries.jsonl", "beir/qrels/test.tsv", "beir/README.md")
    make(tmp_path, "marco/collection.tsv", "marco/queries.dev.tsv", "marco/qrels.dev.tsv")
    make(tmp_path, "notes/corpus.md", "notes/queries.md")
    names = [file.name for file in document_files([tmp_path]).files]
    assert names == ["corpus.jsonl.gz", "collection.tsv", "corpus.md", "queries.md"]


def test_a_file_s_id_is_the_same_however_its_path_is_typed(tmp_path, monkeypatch):
    make(tmp_path, "docs/sub/a.txt")
    (tmp_path / "link").symlink_to(tmp_path / "docs")
    ids = set()
    for folder, typed in [("", "docs"), ("", "link/"), ("docs", "."), ("docs/sub", "a.txt"), ("docs/sub", "../sub")]:
        monkeypatch.chdir(tmp_path / folder)
        [file] = document_files([Path(typed)]).files
        ids.add((only(file).id, only(file, root=tmp_path / "link").id))
    assert ids == {((tmp_path / "docs/sub/a.txt").resolve().as_posix(), "sub/a.txt")}
    with pytest.raises(InvalidInput, match="not under --root"):
        only(file, root=tmp_path / "elsewhere")


def test_markdown_has_a_title_and_its_front_matter_as_metadata(tmp_path):
    body = "```sh\n# a comment\n```\n\n# The *leave* policy\n\nThirty days."
    (file := tmp_path / "a.md.gz").write_bytes(
        gzip.compress(f"---\ntags: [hr]\nday: 2020-03-04\n---\n{body}\n".encode())
    )
    document = only(file)
    assert (document.title, document.text) == ("The leave policy", body)
    assert document.metadata == {"tags": ["hr"], "day": "2020-03-04"}


def test_html_gives_what_a_reader_sees(tmp_path):
    (file := tmp_path / "a.html").write_text(
        "<!DOCTYPE html><head><title> Leave &amp;\n pay</title><style>p {}</style></head><nav>Home</nav><h1>Leave</h1>"
        "<p>Thirty\n  d<b>ay</b>s.<!-- a  note --><script>x = 1</script><p hidden>Old</p>"
        "<table><tr><td>a</td><td>b</td></tr><tr><td>c</td></tr></table><pre>if x:\n    y</pre>"
    )
    assert (only(file).title, only(file).text) == ("Leave & pay", "Leave\n\nThirty days.\n\na b\nc\n\nif x:\n    y")


@pytest.mark.parametrize("password", [None, ""])
def test_a_pdf_gives_every_page(tmp_path, password):
    document = only(pdf(tmp_path / "a.pdf", "First page.", "", "Last page.", password=password))
    assert (document.title, document.text) == ("Manual", "First page.\n\nLast page.")


def test_a_scan_has_no_document_and_a_file_that_can_t_be_read_is_named(tmp_path):
    assert not list(read_documents(pdf(tmp_path / "scan.pdf", "")))
    (tmp_path / "cut.pdf").write_bytes((tmp_path / "scan.pdf").read_bytes()[:200])
    (tmp_path / "wide.txt").write_bytes("text".encode("utf-16-le"))
    pdf(tmp_path / "locked.pdf", "Secret", password="word")
    for name, message in [("cut.pdf", "as PDF"), ("wide.txt", "NUL"), ("locked.pdf", "password")]:
        with pytest.raises(InvalidInput, match=f"{name}.*{message}"):
            only(tmp_path / name)
