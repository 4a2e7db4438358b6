"""The tree, decision regions and traces on one screen. Change anything, and it refits."""

from hierviz.ui.page import live, open_page
from hierviz.ui.sections.jobs import wait_for_kernels
from hierviz.ui.sections.playground import picture
from hierviz.ui.sections.playground_controls import control_row
from hierviz.ui.sections.playground_state import playground_of

tab = open_page("playground", playground_of)
play = playground_of(tab)
play.follow_address()
wait_for_kernels()
play.stage.show(play.scenario)
control_row(tab)
live(lambda: picture(tab), lambda: play.stage.is_active)
