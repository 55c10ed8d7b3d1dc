"""Where each stage's results lie in the output, and what they may be called."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from depthbound.files import write_text

INDEX = "index.json"

_TABLES = (
    "depth_answer|recall|paper_(bounds|table_[12]|comparison)|cases|path_variation|selection"
    "|subsamples|failures"
)
_FIGURES = (
    r"turnpike(_mean_\d+)?|(bounds|accuracy|complexity|radius|error)_by_[a-z]+|sampling_error"
    r"|validation_by_depth_\d+|(heat_map_\d+|least_depth)_[a-z_]+"
    r"|c[0-9a-f]{15}_(decision|samples|weights|stage_cost|scores)"
)
# These only let a run name a file that is in its way before it does any work.
RESULTS = {
    "archive": (".", re.compile(r"archive\.nc")),
    "tables": ("tables", re.compile(rf"index\.json|({_TABLES})\.(md|csv|tex)")),
    "figures": ("figures", re.compile(rf"index\.json|({_FIGURES})\.(png|pdf)")),
    "report": (".", re.compile(r"report\.html")),
}


def write_captions(folder: Path, captions: Mapping[str, str]) -> None:
    write_text(folder / INDEX, json.dumps(captions, indent=1))
