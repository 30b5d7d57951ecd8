import gzip

import pytest

from tests.ingest.formats.reading import refused
from tests.ingest.helpers import stored, write
from txscore_core.outputs import Output
from txscore_core.reports.page import _TEMPLATES

OURS = {
    "1.html": _TEMPLATES.from_string(
        '{% extends "base.html" %}{% block title %}Jo{% endblock %}{% block content %}{% endblock %}'
    ).render(),
    "1.json": '{\n "client_id": "1",\n "as_of": null,\n "status": "ok",\n "pd": 0.1,\n "months": [{"amount": 1}]}',
}


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"\x89PNG\r\n", "picture"),
        (b"\xff\xd8\xff\xe0", "picture"),
        (gzip.compress(b"a"), "archive"),
        ("!Type:Bank", "QIF"),
    ],
)
def test_a_file_that_is_not_read_is_refused_as_what_it_is(content, kind):
    assert kind in refused(content)


@pytest.mark.parametrize("name", OURS)
def test_our_own_explanation_costs_its_client_nothing_and_may_be_replaced(tmp_path, name):
    write(tmp_path / "1.csv", "date,amount\n2024-01-31,1\n")
    output = Output(write(tmp_path / name, OURS[name]), overwrite=True, suffixes=[".html", ".json"])
    summary = stored(tmp_path).summary
    assert (summary.clients, summary.problems) == (1, [])
    output.check([tmp_path])
