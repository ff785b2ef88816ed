"""`eca graph`, read back from each of its formats."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from eca.graph.agent import AGENT
from eca.graph.drawing.trail import Trail
from eca.graph.machine import compile_graph
from tests.support.model import DONE, bash, call

GRAPH = compile_graph(AGENT, lambda name, state: state).get_graph()
NODES = {node.strip("_") for node in GRAPH.nodes}
LINKS = {(edge.source.strip("_"), edge.target.strip("_")) for edge in GRAPH.edges}
READ = call("read", path="a")
COUNT = re.compile("\N{MULTIPLICATION SIGN}([0-9]+)")


@dataclass
class Picture:
    nodes: dict  # name: label
    edges: dict  # (source, target): label
    interrupts: set
    current: set


def read_text(text):
    """Edges are followed through the drawing, and only their labels come from the list below it."""
    stairs, _, reasons, *_ = text.split("\n\n")
    rows, labels, source = stairs.splitlines(), {}, None
    for name, target, label in re.findall(r"^(\w*) +→ (\w+) +(.*)", reasons, re.MULTILINE):
        source = name or source
        labels[source, target] = label
    names = {index: re.search(r"[a-z_]+", rows[index])[0] for index in range(1, len(rows), 3)}
    heads = {
        (rows[index + side].index(head), side): name
        for index, name in names.items()
        for side, head in ((-1, "▼"), (1, "▲"))
        if head in rows[index + side]
    }
    links = [
        (name, heads[turn.start(), -1 if turn.start() > rows[index].index(name) else 1])
        for index, name in names.items()
        for turn in re.finditer("[●○]", rows[index])
    ]
    links += [(name, name) for index, name in names.items() if "↻" in rows[index + 1]]
    return Picture(
        nodes={name: rows[index - 1] for index, name in names.items()},
        edges={link: labels.get(link, "") for link in links},
        interrupts={name for index, name in names.items() if "╔" in rows[index - 1]},
        current=set(re.findall(r"▶ (\w+)", stairs)),
    )


def read_mermaid(text):
    text = text.replace("__", "")
    edges = re.findall(r'(\w+) (?:-->|==>)\|"(.*)"\| (\w+)', text)
    return Picture(
        nodes=dict(re.findall(r'(\w+)[(\[{]+"(.*)"', text)),
        edges={(source, target): label for source, label, target in edges},
        interrupts=set(re.findall(r"(\w+)\{\{", text)),
        current=set(re.findall(r"class (\w+) current", text)),
    )


def read_dot(text):
    text = text.replace("__", "")
    edges = re.findall(r'"(\w+)" -> "(\w+)" \[label="(.*?)"', text)
    return Picture(
        nodes=dict(re.findall(r'  "(\w+)" \[label="(.*?)"', text)),
        edges={(source, target): label for source, target, label in edges},
        interrupts=set(re.findall(r'"(\w+)" \[.*hexagon', text)),
        current=set(re.findall(r'"(\w+)" \[.*class="current"', text)),
    )


def groups(svg, kind):
    return [group for group in ElementTree.fromstring(svg).findall("{*}g") if kind in group.get("class").split()]


def area(rect):
    x, y, width, height = (int(rect.get(name, 0)) for name in ("x", "y", "width", "height"))
    return set(product(range(x, x + width), range(y, y + height)))


def read_svg(text):
    def nodes(kind):
        return {label.split()[0]: label for label in (group.findtext("{*}text") for group in groups(text, kind))}

    edges = (re.fullmatch(r"(\w+) → (\w+): (.*)", group.findtext("{*}title")) for group in groups(text, "edge"))
    return Picture(
        nodes=nodes("node"),
        edges={(edge[1], edge[2]): edge[3] for edge in edges},
        interrupts=set(nodes("interrupt")),
        current=set(nodes("current")),
    )


READERS = {"text": read_text, "mermaid": read_mermaid, "dot": read_dot, "svg": read_svg}


def draw(world, *arguments, **variables):
    ended = world.eca("graph", *arguments, **variables)
    assert (ended.code, ended.err) == (0, "")
    return ended.out


def counts(labels):
    return {key: int(found[1]) for key, label in labels.items() if (found := COUNT.search(label))}


def assert_marked(world, way, current, forms=READERS):
    way = way.split()
    for form in forms:
        picture = READERS[form](draw(world, "t", "--format", form))
        assert counts(picture.edges) == Counter(link for link in pairwise(way) if link != ("end", "start")), form
        assert counts(picture.nodes) == Counter(node for node in way if node not in ("start", "end")), form
        assert (picture.current, picture.interrupts, set(picture.edges)) == ({current}, AGENT.interrupts, LINKS), form


@pytest.mark.parametrize("form", READERS)
def test_every_node_and_edge_is_drawn_with_its_reason_and_no_database(world, form):
    picture = READERS[form](draw(world, "--format", form))
    assert (set(picture.nodes), set(picture.edges), picture.interrupts) == (NODES, LINKS, AGENT.interrupts)
    for source, edges in AGENT.edges.items():
        assert all(edge.why in picture.edges[source or "start", edge.to or "end"] for edge in edges)
    assert not (picture.current or counts(picture.nodes) or counts(picture.edges))
    assert not world.home.exists()


def test_a_waiting_thread_is_marked_up_to_the_node_that_waits(world):
    world.write({"a": "a"})
    world.run([READ, bash("touch ../b"), DONE])
    way = "start recall plan screen run_tool record recall plan screen approve_tool"
    assert_marked(world, way, current="approve_tool")


def test_a_finished_thread_is_marked_through_every_task_and_stands_at_finish(world):
    world.run([DONE])
    world.run([DONE], task="Again")
    assert_marked(world, "start recall plan quality_gate finish end " * 2, current="finish")


def test_changed_options_do_not_break_the_path(world):
    world.run([call("ask_user", question="Go on?"), DONE])
    world.go("answer", "yes", "--max-steps", 9)
    assert world.nodes().count(None) == 2
    way = "start recall plan screen ask_user record recall plan quality_gate finish end"
    assert_marked(world, way, current="finish", forms=["text"])


def test_a_raised_budget_goes_on_from_the_start(world):
    world.write({"a": "a"})
    assert world.run([READ, DONE], "--max-steps", 1).status == "limit"
    world.go("resume", "--max-steps", 9)
    way = "start recall plan screen run_tool record recall finish end start recall plan quality_gate finish end"
    assert_marked(world, way, current="finish", forms=["text"])


def test_an_input_after_the_end_leaves_the_thread_at_finish():
    steps = [(None, "recall"), ("recall", "finish"), ("finish", None)]
    history = [SimpleNamespace(why="", node=node, next=ahead) for node, ahead in [*steps, (None, None)]]
    assert Trail.of("t", history) == Trail.of("t", history[:-1])
    assert Trail.of("t", history).caption == "Thread t ended at finish"


def test_text_is_the_default_and_fits_eighty_columns_in_any_locale(world):
    world.run([bash("touch ../a"), DONE], thread="t" * 64)
    for text in (draw(world, LANG="C"), draw(world, "t" * 64)):
        assert set(read_text(text).nodes) == NODES and max(map(len, text.splitlines())) <= 80


def test_svg_boxes_lie_apart_and_on_the_page(world):
    world.run([DONE])
    for svg in (draw(world, "--format", "svg"), draw(world, "t", "--format", "svg")):
        page = area(ElementTree.fromstring(svg).find("{*}rect"))
        boxes = [area(group.find("{*}rect")) for group in groups(svg, "node") + groups(svg, "count")]
        assert all(box <= page for box in boxes)
        assert all(one.isdisjoint(other) for one, other in combinations(boxes, 2))
        assert not re.search(r"href|url\(|@import|<script", svg)


@pytest.mark.parametrize("thread", ["nope", ""])
def test_an_unknown_thread_is_a_usage_error(world, thread):
    ended = world.eca("graph", thread)
    assert (ended.code, ended.out) == (2, "") and "eca threads" in ended.err


def test_the_picture_in_the_docs_is_current(world):
    is_current = (Path(__file__).parents[3] / "docs/graph.svg").read_text("utf-8") == draw(world, "--format", "svg")
    assert is_current, "docs/graph.svg is stale. Renew it with `eca graph --format svg > docs/graph.svg`."
