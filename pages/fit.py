"""Pick a model and a prior, start it, and watch."""

from hierviz.ui.session import open_page
from hierviz.ui.views import fit
from hierviz.ui.views.jobs import is_compiling, live

space = open_page()
fit.launcher(space)
run = fit.chosen(space, space.runs, "run")
live(lambda: fit.follow(space, run), lambda: is_compiling() or (run is not None and run.is_active))
