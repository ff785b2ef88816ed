"""A LangGraph program with eca as a node, which it visits twice."""

import json
import operator
import sys
from typing import Annotated, TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from eca.api import Eca


class State(TypedDict, total=False):
    result: dict
    done: Annotated[list, operator.add]


with Eca() as eca, SqliteSaver.from_conn_string("../host.db") as saver:
    builder = StateGraph(State)
    builder.add_node("work", eca.as_node(lambda state: f"Task {len(state['done'])}", verify="true"))
    builder.add_node("note", lambda state: {"done": [state["result"]["status"]]})
    builder.add_edge(START, "work").add_edge("work", "note")
    builder.add_conditional_edges("note", lambda state: END if state["done"][1:] else "work")
    given = {"start": {"done": []}, "continue": None, "approve": Command(resume=True)}[sys.argv[1]]
    state = builder.compile(saver).invoke(given, {"configurable": {"thread_id": "host"}})
    print(json.dumps(state["__interrupt__"][0].value["prompt"] if "__interrupt__" in state else state["done"]))
