"""The function behind each node of the agent's graph."""

from eca.nodes.approve_tool import approve_tool
from eca.nodes.ask_user import ask_user
from eca.nodes.compact import compact
from eca.nodes.confirm_phase import confirm_phase
from eca.nodes.context import Node
from eca.nodes.finish import finish
from eca.nodes.merge import merge
from eca.nodes.prove import prove
from eca.nodes.quality_gate import quality_gate
from eca.nodes.query import query
from eca.nodes.rank import rank
from eca.nodes.recall import recall
from eca.nodes.record import record
from eca.nodes.recover import recover
from eca.nodes.review import review
from eca.nodes.run_children import run_children
from eca.nodes.run_hooks import run_hooks
from eca.nodes.run_tool import run_tool
from eca.nodes.screen import screen
from eca.nodes.verify import verify

NODES: dict[str, Node] = {
    "recall": recall,
    "plan": query,
    "act": query,
    "screen": screen,
    "approve_tool": approve_tool,
    "confirm_phase": confirm_phase,
    "ask_user": ask_user,
    "run_tool": run_tool,
    "run_hooks": run_hooks,
    "record": record,
    "recover": recover,
    "compact": compact,
    "run_children": run_children,
    "rank": rank,
    "review": review,
    "merge": merge,
    "verify": verify,
    "prove": prove,
    "quality_gate": quality_gate,
    "finish": finish,
}
