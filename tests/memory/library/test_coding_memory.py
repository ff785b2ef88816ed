import asyncio
import re
import shutil
import subprocess
import sys
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eca.memory import CodingMemory, EcaError, Entity

shared_memory = settings(max_examples=60, suppress_health_check=list(HealthCheck))


def test_what_was_recorded_comes_back_with_its_source_after_a_restart(open_memory):
    first = open_memory()
    said = first.record_user_message("The staging password rotates on Fridays.", at=datetime(2024, 3, 1, 12))
    ran = first.ran("pytest", "FAILED test_rotate.py::test_friday - KeyError: 'staging'", 1)
    first.close()
    context = open_memory().context("staging rotation")
    assert f"2024-03-01\n[{said}] user: The staging password rotates on Fridays." in context
    assert f"[{ran}] bash pytest (exit code 1): FAILED test_rotate.py" in context


def test_the_text_is_stored_once(memory, tmp_path):
    memory.record_user_message("A sentence with a most peculiar wording.")
    memory.context("sentence")
    memory.close()
    assert (tmp_path / ".agent_memory" / "eca.db").read_bytes().count(b"most peculiar wording") == 1


def test_the_latest_dialogue_follows_in_order_and_is_not_repeated(memory):
    for number in range(6):
        memory.record_user_message(f"question {number} on parsing")
        memory.record_assistant_message(f"answer {number} on parsing")
    recalled, *dialogue = memory.build_prompt_context("parsing", recent_dialogue_limit=3)
    assert [(each["role"], each["content"][:10]) for each in dialogue] == [
        ("assistant", "answer 4 o"),
        ("user", "question 5"),
        ("assistant", "answer 5 o"),
    ]
    assert "question 4" in recalled["content"] and "question 5" not in recalled["content"]


def test_the_budget_bounds_all_content_and_items_stay_whole(memory):
    for number in range(40):
        memory.record_user_message(f"Note {number} on the cache: {'word ' * number * 3}end.", speaker="Ann")
    memory.ran("make test", "cache error\n" * 500, 2)
    memory.remember("Note 3 on the cache", key="third")
    memory.record_assistant_message("cache " * 2000)

    @shared_memory
    @given(st.integers(0, 9000), st.integers(0, 12))
    def check(budget, recent):
        messages = memory.build_prompt_context("cache note", budget, recent)
        assert sum(len(each["content"]) for each in messages) <= budget
        notes = re.findall(r"Ann: Note.*", "\n".join(each["content"] for each in messages))
        assert all(note.endswith("end.") for note in notes)

    check()


def test_any_text_can_be_recorded_and_asked_for(memory):
    @shared_memory
    @given(
        st.text(st.characters(), max_size=40) | st.sampled_from(['"', "a AND", "NEAR(", "x:*", "-", "\0", "9999-99-99"])
    )
    def check(text):
        ref = memory.record_user_message(f"marker {text}", speaker=text, session=text)
        assert memory.read_ref(ref).startswith("marker")
        assert all(each["content"].encode() for each in memory.build_prompt_context(text))

    check()


def test_a_large_output_is_found_by_its_middle_and_read_whole(memory):
    output = "".join(f"line {n}{' holds the needle' * (n == 20_000)}\n" for n in range(1, 40_001))
    ref = memory.ran("./build", output)
    (found, *_) = memory.search("needle")
    first = int(found.label.rpartition(" ")[2])
    assert found.ref == ref and found.text.startswith(f"line {first}\n") and "20000 holds the needle" in found.text
    assert memory.read_ref(ref) == output


def test_projects_that_share_a_workspace_see_nothing_of_each_other(open_memory, tmp_path):
    one, other = (open_memory(tmp_path / name, tmp_path / "shared") for name in ("one", "other"))
    ref = one.record_user_message("The launch code is 4711.")
    one.remember("The launch code is 4711.")
    other.record_user_message("What is the launch code?")
    assert "4711" in one.context("launch code") and "4711" not in other.context("launch code")
    assert not other.check_quality_gate({"to": "REVIEW", "evidence_refs": [ref]}).accepted
    with pytest.raises(EcaError, match="no message or output"):
        other.read_ref(ref)


def test_a_memory_inside_its_project_moves_with_it(open_memory, tmp_path):
    before = open_memory(tmp_path / "old")
    before.record_user_message("We deploy with rsync.")
    before.close()
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert "rsync" in open_memory(tmp_path / "new").context("deploy")


def test_writers_in_several_processes_lose_nothing(memory, tmp_path):
    script = (
        "import asyncio, sys\nfrom eca.memory import CodingMemory\nmemory = CodingMemory(sys.argv[1])\n"
        "for n in range(30): asyncio.run(memory.record_user_message(f'note {sys.argv[2]} {n}'))"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, tmp_path, name]) for name in "xyz"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(memory.build_prompt_context("", recent_dialogue_limit=100)) == 90


def test_calls_made_together_are_recorded_in_order(tmp_path):
    async def record():
        async with CodingMemory(tmp_path) as memory:
            await asyncio.gather(*(memory.record_user_message(str(number)) for number in range(20)))
            return await memory.build_prompt_context("", recent_dialogue_limit=20)

    assert [each["content"] for each in asyncio.run(record())] == [str(number) for number in range(20)]


def test_misuse_is_refused_with_a_remedy(memory):
    with pytest.raises(EcaError, match="`at`: Input should be a valid datetime"):
        memory.record_user_message("Hello", at="yesterday")
    with pytest.raises(EcaError, match="in parts"):
        memory.record_user_message("x" * 20_000_001)
    with pytest.raises(EcaError, match="`to` is missing"):
        memory.check_quality_gate({})
    with pytest.raises(EcaError, match="Invalid arguments for record_todo"):
        memory.record_todo("Look", "done")
    memory.close()
    with pytest.raises(EcaError, match="closed"):
        memory.search("Hello")


def test_the_state_of_the_task_survives_whatever_is_asked(open_memory):
    first = open_memory()
    first.record_user_message('Fix the "date" <parser>')
    first.record_todo("Reproduce", "completed")
    first.record_todo("Mend the zone")
    first.record_tool_result("edit", {"path": "zone.py"}, "Edited")
    first.ran("pytest -q", "1 failed", 1)
    first.check_quality_gate({"to": "DONE"})
    first.close()
    memory = open_memory()
    context = memory.context("unrelated")
    wanted = ["goal: Fix the", "[pending] Mend the zone", "changed zone.py", "pytest -q: exit code 1", "refused: DONE"]
    assert all(each in context for each in wanted) and "Reproduce" not in context
    drawn = memory.task_map()
    assert "Fix the #34;date#34; #60;parser#62;" in drawn and "n0 -.-> n2" in drawn and "n3 --> n4" in drawn


def test_entities_and_retrievals_are_on_record(memory):
    said = memory.record_user_message("Hello. Always use tabs.")
    memory.record_tool_result("read", {"path": "src/app.py"}, "class Cart:\n    def total(self): ...")
    memory.ran("pytest", "FAILED test_total - ValueError: no", 1)
    found = memory.entities()
    assert found[Entity("preference", "Always use tabs")] == [said]
    names = {"file": "src/app.py", "class": "Cart", "function": "total", "test": "test_total", "error": "ValueError"}
    assert {*names.items(), ("command", "pytest")} <= found.keys()
    best = memory.search("Cart")[0]
    (retrieval,) = memory.retrievals()
    assert retrieval.query == "Cart" and retrieval.scores[0][0] == best.ref
    assert sum(retrieval.scores[0][1].values()) == pytest.approx(best.score, abs=0.1)
