"""Pick a model and a prior, start it, and watch."""

from hierviz.ui.page import live, open_page
from hierviz.ui.sections import fit, jobs

tab = open_page("fit")
fit.launcher(tab)
run = jobs.chosen(tab, tab.space.runs)
live(lambda: fit.follow(tab, run), lambda: jobs.is_compiling() or (run is not None and run.is_active))
