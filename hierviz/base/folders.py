"""Where hierviz finds its own files, and where it keeps the user's."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent.parent

APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
"""Holds `app.py`, `pages/` and `sample_trees/`: the top of a checkout, or a folder inside an installed wheel."""


def data_folder() -> Path:
    return Path(os.environ.get("HIERVIZ_DATA_DIR") or platformdirs.user_data_dir("hierviz"))
