"""The colours that the formats share."""

from typing import NamedTuple


class Palette(NamedTuple):
    page: str
    ink: str
    muted: str
    line: str
    faint: str
    box: str
    waiting: str
    waiting_box: str
    trail: str
    trail_box: str


LIGHT = Palette(
    page="#ffffff",
    ink="#1e293b",
    muted="#64748b",
    line="#8896ab",
    faint="#d3dae4",
    box="#f1f5f9",
    waiting="#c2740a",
    waiting_box="#fef3c7",
    trail="#2563eb",
    trail_box="#dbeafe",
)
DARK = Palette(
    page="#0f1520",
    ink="#e2e8f0",
    muted="#94a3b8",
    line="#6b7a91",
    faint="#303b4d",
    box="#1c2636",
    waiting="#f0b13c",
    waiting_box="#3b2d10",
    trail="#6aa8ff",
    trail_box="#172e52",
)
