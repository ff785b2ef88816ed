from itertools import pairwise

from eca.graph.agent import AGENT
from eca.graph.drawing.layout import Layout
from eca.workflows.definition import Workflow
from eca.workflows.graph import graph_for


def test_every_node_has_a_row_of_its_own_and_every_edge_a_line():
    layout = Layout.of(AGENT)
    assert {node.name for node in layout.nodes} == set(filter(None, AGENT.edges))
    assert all(upper.y + layout.box_height < lower.y for upper, lower in pairwise(layout.nodes))
    assert all(node.x + layout.box_width < layout.width for node in layout.nodes)
    links = {(source, edge.to) for source, edges in AGENT.edges.items() for edge in edges if source and edge.to}
    assert {(edge.source, edge.target) for edge in layout.edges} == links


def test_a_workflow_keeps_its_order_and_marks_its_rare_edges():
    workflow = Workflow(stages=[{"id": "build", "run": "make"}, {"id": "gate", "approve": "Ship?", "on_fail": "build"}])
    layout = Layout.of(graph_for(workflow))
    assert [(node.name, node.waits) for node in layout.nodes][1:3] == [("build", False), ("gate", True)]
    is_rare = {(edge.source, edge.target): edge.is_rare for edge in layout.edges}
    assert is_rare["begin", "gate"] and not is_rare["gate", "build"]
