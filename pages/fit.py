"""Pick a model and a prior, start it, and watch."""

from hierviz.ui.page import open_page
from hierviz.ui.sections import fit, jobs

tab = open_page("fit")
fit.launcher(tab)
fit.seek_advice(tab)
jobs.follow_chosen(tab, tab.space.runs, fit.follow)
