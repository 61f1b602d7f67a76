"""The package's logger and progress bars."""

import logging
from typing import Any

from tqdm import tqdm

logger = logging.getLogger("vcgh_tl")


def progress(label: str, total: int) -> Any:
    """A bar that appears only once the work has taken a few seconds."""
    return tqdm(desc=label, total=total, delay=3, leave=False, mininterval=0.5, unit_scale=True)
