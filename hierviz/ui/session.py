"""The visitor's workspace, and controls whose values live in it, so that they outlast a page switch or a refresh."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from hierviz.errors import InputError
from hierviz.folders import APP_FOLDER, data_folder
from hierviz.ui import serving
from hierviz.ui.text import notice
from hierviz.workspace.server import Server
from hierviz.workspace.workspace import Workspace

SERVER = Server(data_folder())


def workspace() -> Workspace:
    return SERVER.workspace(serving.owner())


def open_page() -> Workspace:
    """The first call of every page."""
    try:
        SERVER.claim_folder()
    except InputError as error:
        notice(str(error), "error")
        st.stop()
    space = workspace()
    if space.problems:
        notice(list(dict.fromkeys(space.problems.values())), "error")
    return space


def page_file(name: str) -> str:
    return str(APP_FOLDER / "pages" / f"{name}.py")


def bound(
    widget: Callable[..., Any], label: str, key: str, value: Any, change: Callable[[Any], None], /, **options: Any
) -> Any:
    """A widget that shows `value`, whatever it showed before, and reports a new one to `change`."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    widget(label, key=key, on_change=lambda: change(st.session_state[key]), **options)
    return value


def kept(widget: Callable[..., Any], label: str, name: str, default: Any, **options: Any) -> Any:
    """A widget for the workspace's setting `name`."""
    value = workspace().settings.get(name, default)
    if "options" in options:
        allowed = options["options"]
        value = (
            [item for item in value if item in allowed]
            if isinstance(default, list)
            else value
            if value in allowed
            else default
        )
    elif value is not None and "max_value" in options:
        value = min(max(value, options["min_value"]), options["max_value"])
    return bound(widget, label, name, value, lambda new: workspace().remember(**{name: new}), **options)


def choice(label: str, name: str, options: Mapping[Any, str] | Sequence[str], default: Any = None, **more: Any) -> Any:
    """A drop-down list, whose options are never read as Markdown. The first is the default."""
    titles = options if isinstance(options, Mapping) else {option: option for option in options}
    first = default if default in titles else next(iter(titles))
    return kept(st.selectbox, label, name, first, options=list(titles), format_func=lambda o: titles.get(o, o), **more)


def tabs(label: str, name: str, options: Mapping[str, str], **more: Any) -> str:
    """A row of buttons, for the app's own words."""
    more = {"required": True, "label_visibility": "collapsed"} | more
    return kept(
        st.segmented_control, label, name, next(iter(options)), options=list(options), format_func=options.get, **more
    )


def on_upload(label: str, name: str, accept: Callable[[str, bytes], None], most_bytes: int, **options: Any) -> None:
    """An uploader that hands over each file once and then empties, so that its bytes are not held twice."""
    round_ = st.session_state.setdefault(f"{name} uploads", 0)
    file = st.file_uploader(
        label, key=f"{name} upload {round_}", max_upload_size=min(most_bytes // 1_000_000, 2_000), **options
    )
    if file is not None:
        st.session_state[f"{name} uploads"] += 1
        st.session_state[f"{name} problem"] = None
        try:
            accept(file.name, file.getvalue())
        except InputError as error:
            st.session_state[f"{name} problem"] = f"{file.name}: {error}"
        st.rerun()
    if problem := st.session_state.get(f"{name} problem"):
        notice(problem, "error")
