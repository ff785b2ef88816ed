import pytest

from eca.memory import EcaError


def test_a_fact_needs_a_source_and_the_assistants_word_is_none(memory):
    guess = memory.record_assistant_message("The service listens on port 9000.")
    with pytest.raises(EcaError, match="Not remembered"):
        memory.remember("The service listens on port 9000.")
    with pytest.raises(EcaError, match="neither the user's words"):
        memory.remember("The service listens on port 9000.", source_refs=[guess])
    with pytest.raises(EcaError, match="no 'e99'"):
        memory.remember("Anything", source_refs=["e99"])
    assert memory.facts() == []


def test_the_source_is_found_and_must_hold_the_facts_numbers(memory):
    said = memory.record_user_message("Our service listens on port 8080.")
    assert memory.remember("The service's port is 8080").sources == [said]
    with pytest.raises(EcaError, match=f"The nearest:\n{said} user"):
        memory.remember("The service's port is 9000")


def test_a_newer_fact_supersedes_an_older_and_both_stay_traceable(memory):
    refs = [memory.record_user_message(f"Indent with {what}.") for what in ("tabs", "spaces", "nothing")]
    memory.remember("tabs", "Indent style", refs[:1])
    memory.remember("spaces", "indent_style", refs[1:2])
    memory.remember("nothing", "m2", refs[2:])
    chain = [(fact.supersedes, fact.superseded_by, fact.sources) for fact in memory.facts()]
    assert chain == [(None, "m2", refs[:1]), ("m1", "m3", refs[1:2]), ("m2", None, refs[2:])]
    context = memory.context("anything")
    assert "[m3]" in context and "[m1]" not in context and "indent_style: nothing" in context
    assert memory.forget("indent style") == ["m3", "m2", "m1"] and memory.facts() == []


def test_a_fact_about_a_file_is_stale_while_that_files_content_differs(memory, tmp_path):
    (file := tmp_path / "app.py").write_text("PORT = 1\n")
    memory.record_tool_result("read", {"path": "app.py"}, "PORT = 1\n")
    memory.remember("app.py sets PORT")
    memory.remember("The PORT is 1")
    file.touch()
    assert [fact.stale for fact in memory.facts()] == [[], []]
    file.write_text("PORT = 2\n")
    assert [fact.stale for fact in memory.facts()] == [["app.py"], ["app.py"]]
    assert "STALE, app.py changed" in memory.context("port")


def test_a_fact_is_stale_if_the_file_that_a_command_showed_has_changed_since_then(memory, tmp_path):
    (file := tmp_path / "Makefile").write_text("JOBS = 4\n")
    memory.ran(f"cat {file}", "JOBS = 4\n")
    file.write_text("JOBS = 8\n")
    assert memory.remember("JOBS is 4").stale == ["Makefile"]


def test_the_words_of_a_call_that_showed_nothing_are_no_source(memory):
    memory.ran("sleep 0 # quux runs on 4242")
    memory.record_tool_result("grep", {"pattern": "quux runs on 4242"}, "No matches for quux runs on 4242.")
    with pytest.raises(EcaError, match="Not remembered"):
        memory.remember("quux runs on 4242")
