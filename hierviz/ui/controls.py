"""Controls that show a value, and report a person's new one. They hold no state of their own.

Each widget gets its value as its default, because one that mounts late, as in a popover, shows that and sends it back.
When the value changes from elsewhere, or the options do, the widget gets a new key. `name` tells apart two controls
with one label.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from hierviz.base import limits
from hierviz.base.errors import InputError
from hierviz.ui.tab import Action, Tab, Turn, do_nothing, this_tab

OnChange = Callable[[Any], object]
Options = Mapping[Any, str] | Sequence[str]
SEEDS = (0, 2**31)


@dataclass
class _Widget:
    """What the browser holds. One that has been replaced keeps its value, in case it mounts late and sends that."""

    value: object
    form: object
    generation: int


def _bind(
    name: str, value: object, on_change: OnChange, form: object = None, same: Any = None, turn: Turn = Turn.CHOICE
) -> dict[str, Any]:
    """Return the `key` and `on_change` of a widget. `same` maps values to what counts in comparing them."""
    tab, same = this_tab(), same or (lambda value: value)
    widgets = tab.held.setdefault("widgets", {})
    widget = widgets.setdefault(name, _Widget(same(value), form, 0))
    if (widget.value, widget.form) != (same(value), form):
        widget = widgets[name] = _Widget(same(value), form, widget.generation + 1)
    key = f"{name} {tab.token} {widget.generation}"

    def report(new: Any) -> None:
        widget.value = same(new)
        on_change(new)

    action = Action(key, report, turn, is_new=lambda new: same(new) != widget.value)
    return {"key": key, "on_change": partial(tab.pending.append, action)}


def _captions(options: Options) -> dict[Any, str]:
    """Caption the options, no two alike, because a list comes back from the browser as captions."""
    captions: dict[Any, str] = {}
    taken: set[str] = set()
    for value, title in options.items() if isinstance(options, Mapping) else zip(options, options, strict=True):
        caption, number = title, 1
        while caption in taken:
            caption = f"{title} ({(number := number + 1)})"
        captions[value] = caption
        taken.add(caption)
    return captions


def select(label: str, value: Any, options: Options, on_change: OnChange, name: str = "", **more: Any) -> None:
    """Show a drop-down list, whose options are never read as Markdown. It is blank if `value` is not one of them."""
    captions = _captions(options)
    values = {caption: option for option, caption in captions.items()}
    bound = _bind(name or label, captions.get(value), lambda new: new in values and on_change(values[new]), captions)
    st.selectbox(label, list(values), list(captions).index(value) if value in captions else None, **bound, **more)


def multiselect(
    label: str, chosen: Iterable[Any], options: Options, on_change: OnChange, name: str = "", **more: Any
) -> None:
    captions = _captions(options)
    values = {caption: option for option, caption in captions.items()}
    shown = [captions[value] for value in chosen if value in captions]
    bound = _bind(name or label, shown, lambda new: on_change(tuple(values[c] for c in new)), captions, frozenset)
    st.multiselect(label, list(values), shown, wrap=True, **bound, **more)


def segments(label: str, value: str, options: Mapping[str, str], on_change: OnChange, **more: Any) -> None:
    """Show a row of buttons, for the app's own words."""
    more |= {"required": True, "label_visibility": "collapsed", **_bind(label, value, on_change)}
    st.segmented_control(label, list(options), default=value, format_func=options.__getitem__, **more)


def radio(label: str, value: str, options: Mapping[str, str], on_change: OnChange, **more: Any) -> None:
    """Show radio buttons, for the app's own words. None is chosen if `value` is not one of them."""
    index = list(options).index(value) if value in options else None
    bound = _bind(label, None if index is None else value, on_change)
    st.radio(label, list(options), index, format_func=options.__getitem__, **bound, **more)


def number(
    label: str, value: float | None, bounds: tuple[Any, Any], on_change: OnChange, name: str = "", **more: Any
) -> None:
    """Show a number field. Its bounds widen to take in a stored value outside them, so that it shows as it is."""
    low, high = bounds
    if value is not None:
        value = type(low)(value)
        low, high = min(low, value), None if high is None else max(high, value)
    st.number_input(label, low, high, value, **_bind(name or label, value, on_change, (low, high)), **more)


def optional_number(
    label: str, value: float | None, bounds: tuple[Any, Any], on_change: OnChange, name: str = "", **more: Any
) -> None:
    """Show a number, or None for automatic. Streamlit cannot empty a field that has a default, so a button does."""
    more = {"placeholder": "Automatic"} | more
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xxsmall", width=more.pop("width", "stretch")):
        number(label, value, bounds, on_change, name, **more)
        if value is not None:
            button("Auto", partial(on_change, None), f"auto {name or label}", type="tertiary")


def slider(label: str, value: float, on_change: OnChange, **more: Any) -> None:
    st.slider(label, value=value, **_bind(label, value, on_change), **more)


def stops(label: str, value: Any, options: Iterable[Any], on_change: OnChange, name: str = "", **more: Any) -> None:
    """Show a slider with a few stops, and one more for a value between them."""
    listed = sorted({*options, value})
    st.select_slider(label, listed, value, **_bind(name or label, value, on_change, listed), **more)


def toggle(label: str, value: bool, on_change: OnChange, name: str = "", **more: Any) -> None:
    st.toggle(label, value, **_bind(name or label, value, on_change), **more)


def text(label: str, value: str, on_change: OnChange, name: str = "", same: Any = None, **more: Any) -> None:
    """Show a text field. What was typed is left alone for as long as `same` makes the same of it as of `value`."""
    st.text_input(label, value, **_bind(name or label, value, on_change, same=same), **more)


def paragraphs(label: str, value: str, on_change: OnChange, name: str = "", same: Any = None, **more: Any) -> None:
    """Show a text area, in the way of `text`."""
    st.text_area(label, value, **_bind(name or label, value, on_change, same=same), **more)


def text_form(label: str, value: str, submit: str, on_submit: OnChange, name: str, height: int | None = None) -> None:
    """Take text that counts once its button is pressed. What was typed outlasts a refusal, until `value` changes."""
    key = _bind(name, value, do_nothing)["key"]
    with st.form(name, border=False):
        if height is None:
            st.text_input(label, value, key=key)
        else:
            st.text_area(label, value, height, key=key)
        st.form_submit_button(submit, on_click=partial(this_tab().pending.append, Action(key, on_submit)))


def button(label: str, act: Callable[[], object], name: str = "", **more: Any) -> None:
    """Show a button. Put the id of the object that it acts on in `name`, so that a late click cannot reach another."""
    key = name or label
    action = Action(key, lambda _pressed: act(), Turn.PRESS)
    st.button(label, key=key, on_click=partial(this_tab().pending.append, action), **more)


def uploader(label: str, accept: Callable[[str, bytes], object], most_bytes: int, **more: Any) -> None:
    """Show an uploader that hands over each file once and then empties, so that its bytes are not held twice."""

    def receive(file: Any) -> None:
        if file is None:
            return
        try:
            accept(file.name, file.getvalue())
        except InputError as error:
            raise InputError(f"{file.name}: {error}") from error
        finally:
            _forget_upload(file.file_id)

    bound = _bind(label, None, receive, same=lambda file: file and file.file_id, turn=Turn.UPLOAD)
    st.file_uploader(label, max_upload_size=min(most_bytes // limits.MB, 2_000), **bound, **more)


def _forget_upload(file_id: str) -> None:
    """Drop an upload's bytes, which Streamlit would keep until the tab closes, outside the server's budget."""
    context: Any = get_script_run_ctx()
    context.uploaded_file_mgr.remove_file(context.session_id, file_id)


def download(label: str, make: Callable[[], str | bytes], file_name: str, name: str = "", **more: Any) -> None:
    key = f"download {name or label}"
    st.download_button(label, make, file_name, key=key, on_click="ignore", icon=":material/download:", **more)


def viewed(tab: Tab, name: str, options: Options, default: Any = None) -> Any:
    """Return what a tab is looking at, among the options. Failing that and the default, it is the first."""
    value = tab.view.get(name, default)
    return value if value in options else next(iter(options), None)


def view_choice(name: str, options: Options, default: Any = None) -> tuple[Any, OnChange]:
    """Return the value and the handler of a control that only changes what this tab looks at."""
    tab = this_tab()
    return viewed(tab, name, options, default), partial(tab.look, name)


def view_tabs(label: str, options: Mapping[str, str], default: str | None = None) -> str:
    value, look = view_choice(label, options, default)
    this_tab().view[label] = value  # so that a default that changes does not switch it
    segments(label, value, options, look)
    return value
