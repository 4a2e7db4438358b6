"""Pick a model and a prior, start it, and watch."""

from functools import partial

from hierviz.ui.fit import following
from hierviz.ui.fit.launcher import launcher
from hierviz.ui.page import open_page
from hierviz.ui.shared import jobs

tab = open_page("fit")
launcher(tab)
jobs.follow_chosen(tab, tab.space.runs, following.follow, follow_up=partial(following.seek, tab))
