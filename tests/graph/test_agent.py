from eca.graph.agent import AGENT
from eca.graph.machine import compile_graph


def test_the_compiled_graph_has_exactly_the_edges_of_the_table():
    compiled = compile_graph(AGENT, lambda name, state: state).get_graph()
    table = {(source or "__start__", edge.to or "__end__") for source, edges in AGENT.edges.items() for edge in edges}
    assert {(edge.source, edge.target) for edge in compiled.edges} == table
    assert set(AGENT.edges) == {None, *AGENT.load_nodes()}


def test_every_node_has_a_way_out_whatever_the_state():
    assert all(edges[-1].when(None) for edges in AGENT.edges.values())
