"""Loading the demo's model and tools, which the layers below the front ends may not import."""

from importlib import metadata
from typing import Any


def load_entry_point(name: str) -> Any:
    """Import the object that `pyproject.toml` lists under this name."""
    return metadata.distribution("eca").entry_points.select(group="eca.demo")[name].load()
