"""Turns an expected failure into one message and an exit code."""

import sys
from typing import NoReturn

from eca.core.errors import EcaError
from eca.frontends.terminal.escaping import printable


def fail(error: Exception) -> NoReturn:
    """Print an EcaError or OSError and exit.

    Any other exception is raised again: either click reports it, or it is a bug whose traceback is needed.
    """
    if not isinstance(error, EcaError | OSError):
        raise error
    print(f"Error: {printable(str(error))}", file=sys.stderr)
    sys.exit(error.exit_code if isinstance(error, EcaError) else 1)
