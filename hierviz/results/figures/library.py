"""The JavaScript that draws figures. Plotly's comes from the installed package, never from another host."""

from importlib.resources import files
from pathlib import Path

PLOTLY_JS = Path(str(files("plotly") / "package_data" / "plotly.min.js"))
THEME_JS = Path(__file__).parent / "assets" / "theme.js"
LABELS_JS = THEME_JS.with_name("labels.js")
