"""Where downloads, compiled code and the margins of large data are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_dir


def cache_folder() -> Path:
    return Path(os.environ.get("GDVERIFY_CACHE") or user_cache_dir("gd-verify"))
