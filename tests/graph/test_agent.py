from eca.graph.agent import EDGES
from eca.graph.build import NODES, build_graph


def test_the_compiled_graph_has_exactly_the_edges_of_the_table():
    compiled = {(edge.source, edge.target) for edge in build_graph(lambda name, state: None).get_graph().edges}
    table = {(source or "__start__", edge.to or "__end__") for source, edges in EDGES.items() for edge in edges}
    assert compiled == table and set(EDGES) == {None, *NODES}


def test_every_node_has_a_way_out_whatever_the_state():
    assert all(edges[-1].when(None) for edges in EDGES.values())
