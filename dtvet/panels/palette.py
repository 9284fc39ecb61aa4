"""Colours, after Okabe and Ito's set, which colour-blind readers can tell apart."""

from dataclasses import dataclass

from dtvet.panels.layers import Role

COLOUR_MAP = "cividis"


@dataclass(frozen=True, eq=False)
class Palette:
    paper: str  # behind plots and tables
    frame: str  # around them
    rule: str  # borders and grid lines
    text: str
    muted: str
    selection: str
    roles: dict[Role, str]


LIGHT = Palette(
    paper="#ffffff",
    frame="#f1f3f6",
    rule="#dde1e7",
    text="#1c2330",
    muted="#5f6b7c",
    selection="#d5e7f7",
    roles={
        "data": "#8d98a8",
        "binned": "#1c2b44",
        "model": "#d98200",
        "transit": "#0072b2",
        "other": "#b8599a",
        "good": "#00805e",
        "bad": "#c8480a",
        "guide": "#6f7a8a",
    },
)

DARK = Palette(
    paper="#171b22",
    frame="#20252e",
    rule="#323946",
    text="#e2e7ef",
    muted="#98a3b4",
    selection="#264766",
    roles={
        "data": "#6d798c",
        "binned": "#e9eef7",
        "model": "#f0b13c",
        "transit": "#56b4e9",
        "other": "#d98cc0",
        "good": "#3cc59c",
        "bad": "#ff8552",
        "guide": "#8994a6",
    },
)
