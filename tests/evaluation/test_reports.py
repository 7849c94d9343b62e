"""Reports, and what the eval commands share."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

from trimtab.errors import InvalidInput, TrimtabError
from trimtab_evaluation.reports import Section, write_report
from trimtab_service.cli.evaluate.options import require_extra

MARKUP = '<script src="x.js">&$'


def test_a_report_shows_text_as_text_and_loads_nothing(tmp_path):
    figure = Figure()
    figure.subplots().set_title(MARKUP, parse_math=False)
    section = Section(MARKUP, MARKUP, [{"false_retrievals": 1234, "nDCG@10": 0.67849}, {MARKUP: MARKUP}], figure)
    data, page = write_report(tmp_path / "new", "run", MARKUP, [section], {"score": np.float32(0.5)})

    html = page.read_text()
    assert json.loads(data.read_text()) == {"score": 0.5}
    assert "<script" not in html and html.count("&lt;script") == 8
    assert "<svg" in html and not re.search(r'(href|src)="(?!#|x\.js)|url\((?!#)|@import', html)
    assert all(f">{text}<" in html for text in ("False retrievals", "nDCG@10", "1,234", "0.678"))


def test_a_report_that_cannot_be_written_says_why(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InvalidInput, match="Can't write the report"):
        write_report(tmp_path / "file" / "reports", "run", "Title", [], {})


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "mteb", None)
    with pytest.raises(TrimtabError, match=r'mteb not found.*pip install "\.\[eval\]"'):
        require_extra()


def test_the_side_that_holds_faiss_imports_neither_mteb_nor_torch():
    code = "import sys, trimtab_evaluation.mteb_tasks.report, trimtab_evaluation.triplets.report; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded & {"faiss", "mteb", "torch"} == {"faiss"}
