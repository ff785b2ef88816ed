"""Project memory, in which every fact and claim needs a source. Only the names exported here are public."""

from eca.core.errors import EcaError
from eca.memory.facts import Fact
from eca.memory.library.coding_memory import CodingMemory, Gate
from eca.memory.memory import Retrieval
from eca.memory.packing import Item
from eca.memory.search.entities import Entity

__all__ = ["CodingMemory", "EcaError", "Entity", "Fact", "Gate", "Item", "Retrieval"]
