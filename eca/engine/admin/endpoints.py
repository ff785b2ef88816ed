"""Choosing a model: listing an endpoint's models, and saving the choice."""

from collections.abc import Mapping
from contextlib import closing, suppress

from eca.config.settings import Settings
from eca.core.errors import EcaError
from eca.core.files import replace_file
from eca.core.home import Home


def list_models(settings: Settings) -> list[str]:
    """List the endpoint's models, or none if the request fails.

    The failure is not reported: the user can still type a name, and trying that model gives a clearer error.
    """
    from eca.models.transport import Transport

    with suppress(EcaError), closing(Transport(settings, idle_seconds=10)) as transport:
        return transport.models()
    return []


def save_settings(home: Home, values: Mapping[str, str]) -> None:
    """Write values to the user's config.toml, keeping its other settings and comments. An empty value removes a key."""
    import tomlkit

    home.create()
    document = tomlkit.parse(home.config.read_text(encoding="utf-8-sig") if home.config.exists() else "")
    for key, value in values.items():
        document.pop(key, None)
        if value:
            document[key] = value
    replace_file(home.config.resolve(), tomlkit.dumps(document).encode())
