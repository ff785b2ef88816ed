"""Memory in which nothing is kept or claimed without its source. What is named here is public; the rest is not."""

from eca.core.errors import EcaError
from eca.memory.entities import Entity
from eca.memory.facts import Fact
from eca.memory.library import CodingMemory, Gate
from eca.memory.memory import Retrieval
from eca.memory.packing import Item

__all__ = ["CodingMemory", "EcaError", "Entity", "Fact", "Gate", "Item", "Retrieval"]
