"""The tree, decision regions and traces on one screen. Change anything, and it refits."""

from hierviz.ui.session import open_page
from hierviz.ui.views import playground, playground_state
from hierviz.ui.views.jobs import live, wait_for_kernels
from hierviz.ui.views.playground_controls import controls

space = open_page()
scenario, stage = playground_state.follow_address(), playground_state.stage_of(space)
wait_for_kernels()
stage.show(scenario)
controls(space, scenario, stage)
# An edit made in the picture reruns only that part. A changed scenario then reruns the whole page.
live(lambda: playground.picture(scenario, stage), lambda: stage.is_active, playground_state.epoch)
