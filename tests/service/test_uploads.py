import gzip
import io
import json
import shutil

import httpx
import pytest
from fastapi import UploadFile

from tests.programs import Server, eventually
from trimtab import Settings, Trimtab
from trimtab.errors import InvalidInput
from trimtab.keys import Key, create_key
from trimtab_service.api import attachments

C = "/v1/collections/sample"


@pytest.fixture(scope="module")
def site(tmp_path_factory, sample_template):
    """One server for the module: a function that gives a client with a new key, and the collection itself."""
    data = shutil.copytree(sample_template, tmp_path_factory.mktemp("uploads") / "data")
    with Server(data) as server, Trimtab(Settings(data=data)) as trimtab:

        def client(**key):
            headers = {"Authorization": f"Bearer {create_key(trimtab.store, Key(**key))}"}
            return httpx.Client(base_url=server.url, headers=headers, timeout=60, trust_env=False)

        yield client, trimtab.collection("sample")


@pytest.fixture
def client(site):
    return site[0]


@pytest.fixture
def sample(site):
    return site[1]


def upload(http, files, **fields):
    return http.post(f"{C}/files", files=[("files", file) for file in files], data=fields)


def finished(http, answer):
    assert answer.status_code == 202, answer.text
    path = f"/v1/jobs/{answer.json()['id']}"
    eventually(lambda: http.get(path).json()["state"] in ("done", "failed"))
    return http.get(path).json()


def test_uploaded_files_are_read_as_the_command_line_reads_them(client, sample):
    http = client(role="write")
    table = "\ufeffsku;name;blurb;price\r\n007;Théière;Cast iron;12,5\r\n".encode()
    files = [
        ("guides/tea.md", b"# Tea\n\nSteep oolong briefly."),
        ("shop.csv.gz", gzip.compress(table)),
        ("a.png", b""),
    ]
    job = finished(
        http, upload(http, files, id_column="sku", decimal=",", text_column=["name", "blurb"], metadata='{"by": "me"}')
    )
    assert job["result"] == {
        "added": 2,
        "replaced": 0,
        "unchanged": 0,
        "skipped": {"a.png": "not a known kind of file"},
    }
    assert (sample.get("007").text, sample.get("007").metadata) == ("Théière\n\nCast iron", {"by": "me", "price": 12.5})
    assert sample.search("oolong").hits[0].id == "guides/tea.md"
    assert "guides/tea.md" not in sample.sources()  # so that no --prune takes it for a deleted file's
    assert finished(http, upload(http, files[:1], metadata='{"by": "me"}'))["result"]["unchanged"] == 1


@pytest.mark.parametrize(
    ("files", "fields", "words"),
    [
        (
            [("t.csv", b"sku,text\n1,one\n")],
            {},
            "t.csv has no 'id' column. Its columns are: 'sku', 'text'. Name it with 'id_column'",
        ),
        ([("t.jsonl", b'{"id": 1, "text": "one"}\n{oops')], {}, "t.jsonl, line 2"),
        ([("t.csv.gz", b"not packed")], {}, "Can't read t.csv.gz"),
        ([("ok.md", b"again")], {}, "Two of the files"),
        ([("ok.md/under.md", b"text")], {}, "Two of the files"),
        ([("../out.md", b"text")], {}, "can't name a file"),
        ([("/out.md", b"text")], {}, "can't name a file"),
        ([("x" * 300 + ".md", b"text")], {}, "can't name a file"),
        ([], {"metadata": "[1]"}, "JSON object"),
        ([], {"encoding": "klingon"}, "no text encoding"),
        ([], {"encoding": "undefined"}, "no text encoding"),
        ([], {"metadata": '{"a": NaN}'}, "metadata"),
        ([], {"id_colum": "sku"}, "id_colum"),
    ],
)
def test_a_bad_upload_is_refused_whole_in_the_callers_own_terms(client, sample, files, fields, words):
    before, answer = sample.info(), upload(client(role="write"), [("ok.md", b"Fine."), *files], **fields)
    assert answer.status_code == 422
    assert words in answer.json()["error"]["message"]
    assert "trimtab-upload" not in answer.text
    assert sample.info() == before


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(attachments, "MAX_UNPACKED", 100)

    def packed(size):
        return attachments.on_disk([UploadFile(io.BytesIO(gzip.compress(b"a" * size)), filename="a.txt.gz")], "files")

    with packed(100) as folder:
        assert (folder / "a.txt.gz").is_file()
    assert not folder.exists()
    with pytest.raises(InvalidInput, match="unpacks to over"), packed(101):
        pass


def test_an_upload_keeps_to_its_key_and_so_does_its_job(client, sample):
    tenant, page = client(role="admin", filter={"word": "java"}), [("acme/a.md", b"Ours.")]
    assert upload(client(role="search"), page).status_code == 403
    assert upload(client(role="write", collections=["other"]), page).status_code == 403
    assert "must pass this key's filter" in finished(tenant, upload(tenant, page))["error"]
    job = finished(tenant, upload(tenant, page, metadata='{"word": "java"}'))
    assert job["result"]["added"] == 1

    theirs = sample.get("python-snake-1")
    taken = [("t.jsonl", json.dumps({"id": theirs.id, "text": "Mine now.", "word": "java"}).encode())]
    assert "in use outside" in finished(tenant, upload(tenant, taken))["error"]
    assert sample.get(theirs.id) == theirs

    others = [client(role="admin", filter={"word": "python"}), client(role="write"), client(role="admin")]
    assert [http.get(f"/v1/jobs/{job['id']}").status_code for http in others] == [404, 404, 200]
    assert [job["id"] in http.get("/v1/jobs").text for http in others] == [False, False, True]


def test_mined_proposals_change_nothing_until_they_are_imported(client, sample):
    http, text = client(role="admin"), lambda id: sample.get(id).text
    wrong = {query: sample.search(query, k=30).hits for query in ("java", "python")}
    rows = "".join(f"{query}\t{text(hits[14].id)}\t{text(hits[0].id)}\n" for query, hits in wrong.items())
    files = {"judgements": ("triplets.tsv", rows.encode())}
    for refused in (client(role="write"), client(role="admin", filter={"word": "java"})):
        assert refused.post(f"{C}/mine", files=files).status_code == 403
    mined = finished(http, http.post(f"{C}/mine", files=files))["result"]
    assert (mined["false_retrievals"], mined["fixed"], sample.info().rules) == (2, 2, 0)
    assert [rule["prefer"] for rule in mined["rules"]] == [[hits[14].id] for hits in wrong.values()]

    own = sample.correct("python", prefer=["python-snake-2"], note="Made while the proposals waited.")
    counts = http.post(f"{C}/rules/import?replace=false", json={"rules": mined["rules"]}).json()
    assert (counts["created"], counts["unchanged"], sample.rules.get(own.id).note) == (1, 1, own.note)
    ranking = [hit.id for hit in sample.search("java", k=300).hits]
    assert ranking.index(wrong["java"][14].id) < ranking.index(wrong["java"][0].id)


def test_qrels_are_mined_with_their_queries_and_bad_judgements_are_named(client):
    http = client(role="admin")
    files = {
        "judgements": ("dev.tsv", b"q1\tjaguar-cat-3\t1\n"),
        "queries": ("q.jsonl", b'{"_id": "q1", "text": "jaguar"}'),
    }
    assert finished(http, http.post(f"{C}/mine", files=files))["result"]["pairs"] == 1
    bad = http.post(f"{C}/mine", files={**files, "judgements": ("dev.tsv", b"q2\tjaguar-cat-3\t1\n")})
    assert bad.json()["error"]["message"].startswith("dev.tsv, line 1 judges the query 'q2'")


def test_a_rule_is_listed_and_found_by_its_concepts_label_but_not_by_a_tenant(client, sample):
    concept = sample.concepts.rename(sample.concepts.find()[0][0].id, "Secret plans").id
    rule = sample.correct(scope="concept", concept=concept, hide=["java-island-1"], filter={"word": "java"})
    admin, tenant = client(role="admin"), client(role="admin", filter={"word": "java"})
    found = admin.get(f"{C}/rules?q=secret").json()
    assert ([r["id"] for r in found["rules"]], found["labels"]) == ([rule.id], {concept: "Secret plans"})
    assert tenant.get(f"{C}/rules?q=secret").json()["total"] == 0
    assert tenant.get(f"{C}/rules").json().items() >= {"total": 1, "labels": {}}.items()


def test_a_key_sees_itself_and_only_a_whole_admin_finds_a_search_by_its_id(client):
    searcher = client(id="k-front", role="search", collections=["sample"])
    assert searcher.get("/v1/key").json().items() >= {"id": "k-front", "role": "search"}.items()
    search = {"query": "mercury", "filter": {"word": "mercury"}}
    path = f"{C}/searches/{searcher.post(f'{C}/search', json=search).json()['search_id']}"
    assert client(role="admin").get(path).json().items() >= search.items()
    assert searcher.get(path).status_code == client(role="admin", filter={"word": "java"}).get(path).status_code == 403
    assert client(role="admin").get(f"{C}/searches/nothing").status_code == 404
