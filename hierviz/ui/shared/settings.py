"""The controls for a model's settings, made from the catalogue."""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

import streamlit as st

from hierviz.models.catalogue import CATALOGUE
from hierviz.ui import controls
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint
from hierviz.workspace import changes, fitting


def model_settings(tab: Tab) -> None:
    fit = tab.now.setup.fit
    if presets := list(CATALOGUE[fit.model].presets):
        controls.select("Start from", fitting.preset(fit), presets, tab.changer(changes.start_from))
    cells = cycle(st.columns(2))
    for field in fitting.fields(fit):
        with next(cells):
            _control(field, tab.changer(changes.set_fit_value, field.key))
    with next(cells):
        controls.number("Seed", fit.seed, controls.SEEDS, tab.setter(changes.choose_fit, "seed"))


def departures(found: Sequence[str], reset: Callable[[], object]) -> None:
    """Name the settings that are not at their defaults, since their controls are folded away."""
    if found:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            with st.container(width="content"):
                hint("Not at their defaults: " + " · ".join(found))
            controls.button("Reset to defaults", reset, type="tertiary", icon=":material/restart_alt:")


def _control(field: fitting.Field, change: controls.OnChange) -> None:
    setting, value = field.setting, field.value
    common: dict[str, Any] = {"name": field.key, "help": setting.help}
    if setting.options:
        controls.select(setting.label, value, setting.options, change, **common)
    elif setting.range is None:
        controls.toggle(setting.label, value, change, **common)
    elif setting.per_level:
        listed = ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")
        common["placeholder"] = "Automatic"
        controls.text(setting.label, listed, lambda typed: change(setting.parse_levels(typed)), **common)
    else:
        if isinstance(setting.range[0], float):
            common |= {"format": "%g", "step": 0.01}
        control = controls.optional_number if field.default is None else controls.number
        control(setting.label, value, setting.range, change, **common)
