from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from txscore_core.reports.tables import Badge, Bar, ReportTable


def cells_shown(table):
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(table.markdown())
    return list(ElementTree.fromstring(f"<div>{html}</div>").iter("td"))


@pytest.mark.parametrize(
    "text", ["<b>x</b>", "a|b", "*a* _b_ ~~c~~", "[a](b)", "![a](b)", "`a`", "$x$", "&amp;", "a\\"]
)
def test_users_text_stays_text_in_markdown(text):
    first, second = cells_shown(ReportTable(["name", "value"], [[text, "1"]]))
    assert (first.text, len(first), second.text) == (text, 0, "1")


def test_badges_bars_and_line_breaks_become_plain_cells():
    table = ReportTable(["a", "b", "c"], [["two\nlines", Badge("passes", "good"), Bar(0.5, "50%")]])
    assert [cell.text for cell in cells_shown(table)] == ["two lines", "passes", "50%"]
