from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca.core.records import Said
from eca.memory.events import MemoryEvent
from eca.memory.search.periods import period_in
from eca.memory.search.terms import terms


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("We call parse_args first.", "parseArgs"),
        ("We call parseArgs first.", "parse_args"),
        ("See HTTPServerError there.", "http server"),
        ("It is in src/net/retry_policy.py now.", "retry_policy.py"),
        ("我们的数据库连接池太小了", "连接池有多大"),
        ("デプロイは金曜日に行います", "金曜日"),
        ("Le café est fermé.", "cafe"),
        ("Сервер упал ночью.", "СЕРВЕР"),  # noqa: RUF001
        ("She bought two violins.", "buy a violin"),
    ],
)
def test_a_text_is_found_however_the_query_spells_it(memory, text, query):
    for other in ("Nothing of note.", "今天天气很好", "We call it a day."):
        memory.record_user_message(other, session=other)
    memory.record_user_message(text, session="wanted")
    assert memory.best(query) == text


def test_a_query_that_matches_nothing_returns_nothing(memory):
    memory.record_user_message("We deploy on Fridays.")
    assert memory.search("giraffe") == [] == memory.build_prompt_context("giraffe", recent_dialogue_limit=0)


def test_a_definition_outranks_a_mention(memory):
    memory.ran("cat a.py", "def load_cache(path):\n    pass")
    memory.ran("cat b.py", "x = load_cache(path)\n    pass")
    memory.ran("cat c.py", "nothing")
    best = memory.search("load_cache")[0]
    assert best.text.startswith("def ") and best.signals["entities"] > 0


def test_an_answer_is_found_by_the_question_before_it(memory):
    memory.record_assistant_message("Which database do you use?")
    memory.record_user_message("Postgres, version 16.")
    assert "Postgres, version 16." in [item.text for item in memory.search("database")]


def test_the_named_speaker_and_the_named_date_decide_between_equals(memory):
    for speaker, month in [("Ann", 3), ("Ann", 6), ("Ben", 6), ("Ben", 9)]:
        memory.record_user_message(f"I painted picture {speaker[0]}{month}.", speaker, datetime(2023, month, 5))
    assert memory.best("What did Ann paint in June 2023?").endswith("A6.")
    assert memory.best("What did Ben paint on 5 September, 2023?").endswith("B9.")


def test_an_output_seen_twice_is_shown_once(memory):
    refs = [memory.ran("cat notes", "the port is 8080") for _ in range(3)]
    assert [item.ref for item in memory.search("port")] == refs[-1:]


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("on 8 May, 2023", "2023-05-08", "2023-05-08"),
        ("on May 8th 2023", "2023-05-08", "2023-05-08"),
        ("at 2023-05-08", "2023-05-08", "2023-05-08"),
        ("in December 2022", "2022-12-01", "2022-12-31"),
        ("in June", "2023-06-01", "2023-06-30"),
        ("during 2021", "2021-01-01", "2021-12-31"),
        ("yesterday", "2024-02-09", "2024-02-09"),
        ("two weeks ago", "2024-01-24", "2024-01-30"),
    ],
)
def test_a_period_is_read_from_the_query(query, first, last):
    assert tuple(map(str, period_in(query, date(2024, 2, 10)))) == (first, last)


@pytest.mark.parametrize("query", ["you may march on", "on 31 June 2023", "0001-01-01", "the decimal 3"])
def test_other_words_name_no_period(query):
    assert period_in(query, date(2024, 2, 10)) is None


@given(st.text())
def test_no_term_holds_search_syntax(text):
    assert all(term and all(each.isalnum() or not each.isascii() for each in term) for term in terms(text))


@given(st.lists(st.sampled_from(["word ", "\n", ". ", "x" * 900, "long line " * 70]), max_size=30).map("".join))
def test_passages_cover_a_text_exactly(text):
    spans = list(MemoryEvent(Said(role="user", text=text), "tool", "", text).passages())
    assert "".join(text[start:stop] for start, stop in spans) == text
    assert all(stop - start <= 800 for start, stop in spans)
