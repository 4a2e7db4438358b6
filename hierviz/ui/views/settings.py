"""Choosing a model, and the controls for its settings, made from the catalogue."""

from itertools import cycle
from typing import Any

import streamlit as st

from hierviz.hierarchy.tree import Hierarchy
from hierviz.models.catalogue import CATALOGUE, Entry, Setting
from hierviz.ui.session import choice, kept

MODEL_TITLES = {key: entry.title for key, entry in CATALOGUE.items()}


def model_settings(entry: Entry, tree: Hierarchy) -> dict[str, Any]:
    """Values are remembered for each family and preset, so that they carry over between similar models."""
    preset = choice("Start from", f"fit.{entry.family}.preset", list(entry.presets)) if entry.presets else ""
    values = entry.build(tree, **entry.presets.get(preset, {})).get_params(deep=False)
    del values["hierarchy"]
    cells = cycle(st.columns(2))
    for setting in entry.settings:
        if setting.name not in entry.fixed and (setting.when is None or values[setting.when[0]] == setting.when[1]):
            with next(cells):
                name = f"fit.{entry.family}.{preset}.{setting.name}{'s' * setting.per_level}"
                values[setting.name] = _control(setting, name, values[setting.name])
    with next(cells):
        values["random_state"] = kept(st.number_input, "Seed", "fit.seed", 0, min_value=0, max_value=2**31)
    return values


def _control(setting: Setting, name: str, default: Any) -> Any:
    if setting.options:
        return choice(setting.label, name, setting.options, default, help=setting.help)
    if setting.range is None:
        return kept(st.toggle, setting.label, name, default, help=setting.help)
    if setting.per_level:
        listed = ", ".join(map(str, default)) if isinstance(default, list | tuple) else str(default or "")
        sizes = (
            kept(st.text_input, setting.label, name, listed, help=setting.help, placeholder="Automatic")
            .replace(",", " ")
            .split()
        )
        return [int(size) if size.isdecimal() else size for size in sizes] or None
    low, high = setting.range
    fine = {} if isinstance(low, int) else {"format": "%g", "step": 0.01}
    empty = {"value": None, "placeholder": "Automatic"} if default is None else {}
    return kept(
        st.number_input, setting.label, name, default, min_value=low, max_value=high, help=setting.help, **fine, **empty
    )
