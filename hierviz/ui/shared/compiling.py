"""What pages do on a first start, while the kernels compile."""

import streamlit as st

from hierviz.models.compiling import is_compiled
from hierviz.teaching.playground.scenario import Scenario
from hierviz.ui.page import POLL_SECONDS
from hierviz.ui.serving import all_kernels_ready, sampler_ready
from hierviz.ui.words import notice

COMPILING = "First start: the samplers are compiling, which takes about a minute. Quick fits need no wait."
_STANDING_IN = "First start: these are quick, approximate fits. The samplers take over once they have compiled."
_WAITING = "First start: some models are fitted only once they have compiled, in a minute or two."


def is_compiling(*, needs_all: bool = False) -> bool:
    """Return whether the kernels are still compiling. The default sampler comes first, and then the RBMs."""
    return not (all_kernels_ready if needs_all else sampler_ready).is_set() and not is_compiled()


def wait_for_kernels(scenario: Scenario) -> bool:
    """Return whether the kernels are still lacking. The page is drawn anew when they are ready."""
    has_rbm = not scenario.can_do_without_kernels

    @st.fragment(run_every=POLL_SECONDS)
    def waiting() -> None:
        if not is_compiling(needs_all=has_rbm):
            st.rerun()
        notice(_WAITING if has_rbm else _STANDING_IN)

    lacks_kernels = is_compiling(needs_all=has_rbm)
    with st.container(key="compiling"):
        if lacks_kernels:
            waiting()
    return lacks_kernels
