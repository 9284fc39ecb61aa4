"""Where the real light curves are. They are too large to belong to the project."""

import os
from pathlib import Path

DATA = Path(os.environ.get("DTVET_DATA", Path(__file__).parents[2] / "shared" / "data"))
MISSING = "the real light curves are not here; set DTVET_DATA to their folder"
#: `trials.py` makes and grades blind trials, and `peers.py` runs the public tools on them.
TOOLS = DATA.parent / "tools"
