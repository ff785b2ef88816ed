import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from eca.core.errors import UsageError
from eca.graph.drawing import dot, mermaid, svg, text
from eca.graph.drawing.diagram import Diagram
from eca.workflows.graph import graph_for
from eca.workflows.library import BUILT_IN
from eca.workflows.reading import read_workflow
from eca.workflows.values import Values

CLEAN = """\
inputs:
  area: src
stages:
  - id: fix
    task: "Fix {{task}} in {{area}} é"
    proof: off
  - id: check
    verify: false
    on_fail: fix
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("workflows") / "flow.yaml"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_workflow(path)

    return read


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("    ", "\t\t").replace("  - ", "\t-\t").replace("  area", "\tarea"),
        CLEAN.replace("  ", "\xa0\xa0"),
        "# Ours\n---\n" + CLEAN.replace("on_fail", "On-Fail").replace("false", "false # for now") + "...\n",
        json.dumps(yaml.load(CLEAN, yaml.BaseLoader), indent="\t"),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(read, saved):
    assert read(saved) == read(CLEAN)
    assert (read(saved).stages[0].proof, read(saved).stages[1].verify) == ("off", "false")


@pytest.mark.parametrize(
    ("stage", "line", "words"),
    [
        ("id: b\n    run: x\n    on_failure: a", 6, "`on_failure` is not a known key. Did you mean `on_fail`?"),
        ("id: b\n    run: x\n    on_fail: aa", 6, "no such stage. Did you mean `a`?"),
        ("id: A\n    run: x", 4, "already a stage or an input called `a`"),
        ("id: end\n    run: x", 4, "Choose another name"),
        ("id: b c\n    run: x", 4, "cannot be a name"),
        ("run: x", 4, "`id` is missing"),
        ("id: b", 4, "does nothing"),
        ("id: b\n    run: x\n    run: y", 6, "given twice"),
        ("id: b\n    task: x\n    run: y", 6, "stage of its own"),
        ("id: b\n    run: x\n    writes: [a]", 6, "Only a stage with `task`"),
        ("id: b\n    task: x\n    writes:", 6, "has no value"),
        ("id: b\n    task: x\n    writes: [../x]", 6, "not a pattern"),
        ("id: b\n    task: x\n    writes: *.py", 6, "in quotes"),
        ("id: b\n    task: |\n      One\n      {{tsak}}", 7, "Did you mean `task`?"),
        ("id: b\n    task: See {{a.output}}", 5, "Did you mean `a`?"),
        ("id: b\n    task: See {{b}}", 5, "never runs before"),
        ("id: b\n    task: See {{item}}", 5, "`each`"),
        ("id: b\n    task: {{task}}", 5, "in quotes"),
        ("id: b\n    task: Fix this: now", 5, "in quotes"),
        ("id: b\n    task: Fix issue #12 fast", 5, "drop the rest"),
        ("id: b\n    run: ! grep x y", 5, "in quotes"),
        ("id: b\n    run: [ -f x ]", 5, "must be text"),
        ("id: b\n    run: echo {{ a }}", 5, '"$ECA_OUTPUT_A"'),
        ("id: b\n    run: echo $ECA_INPUT_X", 5, "not set for this stage"),
        ("id: b\n    run: x\n    timeout: soon", 6, "such as 90s"),
        ("id: b\n    run: x\n    max_visits: 0", 6, "Correct `max_visits`"),
        ("id: b\n    run: x\n    next: end\n  - id: c\n    run: x", 7, "`c` cannot be reached"),
        ('id: b\n    run: "x\n  - id: c\n    run: y', 5, "not valid YAML"),
    ],
)
def test_an_error_names_the_file_the_line_and_the_remedy(read, stage, line, words):
    with pytest.raises(UsageError, match=f"flow.yaml, line {line}: ") as raised:
        read(f"stages:\n  - id: a\n    run: x\n  - {stage}\n")
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "`stages` is missing"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
        ("#" * 500_001, "at most 500,000 bytes"),
        (json.dumps({"stages": [{"id": f"s{n}", "run": "x"} for n in range(101)]}), "at most 100"),
        ("stages: " + "[" * 100_000, "line 1"),
        ("stages: &a [*a]", "line 1"),
    ],
    ids=["empty", "UTF-16", "large", "many stages", "deep", "recursive"],
)
def test_a_file_that_cannot_be_a_workflow_is_refused(read, content, words):
    with pytest.raises(UsageError, match=words):
        read(content)


def test_a_command_keeps_its_tabs_and_other_programs_braces(read):
    command = "docker ps --format '{{.ID}} {{json}}'\nall:\tx\n"
    assert read(yaml.dump({"stages": [{"id": "a", "run": command}]})).stages[0].run == command
    assert read(json.dumps({"stages": [{"id": "a", "task": "😀"}]})).stages[0].task == "😀"


@settings(max_examples=300)
@given(st.integers(0, len(CLEAN)), st.integers(0, 6), st.text(":-[]{}#&*!|>'\"\n\t ,?%@x\0\u2028", max_size=4))
def test_any_damage_gives_a_workflow_or_an_error_with_a_line(read, at, length, typed):
    try:
        workflow = read(CLEAN[:at] + typed + CLEAN[at + length :])
    except UsageError as error:
        assert "flow.yaml" in str(error)
    else:
        assert type(workflow).model_validate_json(workflow.model_dump_json()) == workflow


@given(st.lists(st.sampled_from(["{{task}}", "{{a}}", "{{item}}", "\\1", "$(x)", "'", "{{", "}}"])).map("".join))
def test_a_value_is_filled_in_once(value):
    values = Values(value, {"a": value}, {})
    assert values.fill_around_item("<{{task}}|{{ item }}|{{a}}>") == [f"<{value}|", f"|{value}>"]


@pytest.mark.parametrize("form", [text, mermaid, dot, svg])
def test_every_format_draws_the_stages_in_order_whatever_they_are_called(read, form):
    names = ["begin", "graph", "sign-off", "head", "1st", "finish"]
    workflow = read(json.dumps({"stages": [{"id": name, "run": "x"} for name in names]}))
    diagram = Diagram.of(graph_for(workflow))
    assert [box.name for box in diagram.boxes] == ["start", "begin_", *names, "finish_", "end"]
    drawn = "\n".join(form.draw(diagram))
    assert all(name in drawn for name in names) and "\n    graph(" not in drawn


def test_the_built_in_workflows_and_those_of_the_docs_are_valid(read):
    assert sorted(path.stem for path in BUILT_IN.iterdir() if read_workflow(path).description) == [
        "feature",
        "fix-bug",
        "review",
    ]
    root = BUILT_IN.parents[2]
    blocks = [each for page in ("README.md", "docs/workflows.md") for each in (root / page).read_text().split("```")]
    assert len([read(each[5:]) for each in blocks if each.startswith("yaml") and "stages:" in each]) >= 2
