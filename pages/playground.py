"""The tree, the pooling and the regions on one screen. Change anything, and it refits."""

from hierviz.ui.learn.from_playground import into_a_lesson
from hierviz.ui.page import live, open_page
from hierviz.ui.playground.columns import picture, set_stage
from hierviz.ui.playground.controls import control_row
from hierviz.ui.playground.state import playground_of
from hierviz.ui.shared.compiling import wait_for_kernels

tab = open_page("playground", playground_of, lambda tab: playground_of(tab).follow_address())
play = playground_of(tab)
play.stage.lacks_kernels = wait_for_kernels(play.scenario)
set_stage(tab)
control_row(tab, into_a_lesson)
live(lambda: picture(tab), lambda: play.stage.is_active, is_blank=play.stage.is_blank)
