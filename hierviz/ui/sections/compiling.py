"""What pages do on a first start, while the kernels compile."""

import streamlit as st

from hierviz.models.compiling import is_compiled
from hierviz.playground.scenario import Scenario
from hierviz.ui.page import POLL_SECONDS
from hierviz.ui.serving import kernels_ready
from hierviz.ui.words import notice

COMPILING = "First start: the samplers are compiling, which takes about a minute. Quick fits need no wait."
_STANDING_IN = "First start: these are quick, approximate fits. The samplers take over once they have compiled."
_WAITING = "First start: the RBM is fitted once it has compiled, in about a minute."


def is_compiling() -> bool:
    return not kernels_ready.is_set() and not is_compiled()


def wait_for_kernels(scenario: Scenario) -> bool:
    """Returns whether they are still lacking. The page is drawn anew when they are ready."""

    @st.fragment(run_every=POLL_SECONDS)
    def waiting() -> None:
        if not is_compiling():
            st.rerun()
        notice(_STANDING_IN if scenario.can_do_without_kernels else _WAITING)

    lacks_kernels = is_compiling()
    with st.container(key="compiling"):
        if lacks_kernels:
            waiting()
    return lacks_kernels
