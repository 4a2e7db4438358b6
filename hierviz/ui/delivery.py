"""A repair to how Streamlit delivers a page.

When a fragment starts to run, Streamlit 1.69 drops whatever it has yet to send of that fragment. If a run of the whole
page has just ended, the browser still hears that it succeeded, and removes what it was not sent. A control then loses
its focus, a click or a file, and the review table its place.
"""

from typing import Any

from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

_clear = ForwardMsgQueue.clear


def keep_unsent_fragments() -> None:
    ForwardMsgQueue.clear = _clear_sparing_fragments  # type: ignore[method-assign, assignment]


def _clear_sparing_fragments(self: ForwardMsgQueue, /, *args: Any, **options: Any) -> None:
    if options.get("fragment_ids_this_run"):
        options["fragment_ids_this_run"] = []
    _clear(self, *args, **options)
