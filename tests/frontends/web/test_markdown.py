import json

import pytest

from eca.frontends.web.markdown import parse


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "JAVASCRIPT:x", "data:image/png;base64,AA", "/api/x", "file:///a"]
)
def test_only_web_and_mail_addresses_become_links(url):
    text = f"[a]({url}) ![b]({url}) <{url}>"
    assert parse(text) == [["p", {}, text]]
    assert parse("<mailto:a@b.test>") == [["p", {}, ["a", {"href": "mailto:a@b.test"}, "mailto:a@b.test"]]]


def test_html_stays_text():
    assert parse("<script>x</script>") == [["p", {}, "<script>x</script>"]]


def test_a_list_keeps_its_first_number_and_gets_no_paragraphs():
    assert parse("3. `a`") == [["ol", {"start": 3}, ["li", {}, ["code", {}, "a"]]]]


def test_deep_nesting_is_flattened_and_keeps_its_text():
    tree = json.dumps(parse("*a _b " * 2000 + "core" + " b_ a*" * 2000))
    assert "core" in tree and tree.count('"em"') < 30
