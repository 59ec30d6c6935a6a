"""Where the benchmarks find the real tracks and the scoreboard."""

import os
from pathlib import Path

SHARED = Path(os.environ.get("MOVECLEANER_REFERENCE_DATA", Path(__file__).parents[2] / "shared"))
