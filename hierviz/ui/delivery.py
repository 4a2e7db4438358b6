"""Repairs to how Streamlit 1.69 delivers a page. Without them, a redraw can lose what a person has just done."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from streamlit.runtime.forward_msg_queue import ForwardMsgQueue
from streamlit.runtime.media_file_manager import MediaFileManager, MediaFileMetadata
from streamlit.runtime.scriptrunner import get_script_run_ctx

_REPLIES = ("file_urls_response", "backend_operation_response")
"""Where to send an upload, and where to fetch a download."""
SECONDS_TO_FETCH = 20

_clear, _mark_for_delete = ForwardMsgQueue.clear, MediaFileMetadata.mark_for_delete
_add_deferred, _execute_deferred = MediaFileManager.add_deferred, MediaFileManager.execute_deferred


def repair_delivery() -> None:
    ForwardMsgQueue.clear = _clear_sparingly  # type: ignore[method-assign, assignment]
    MediaFileManager.add_deferred = _offer_download  # type: ignore[method-assign, assignment]
    MediaFileManager.execute_deferred = _make_download  # type: ignore[method-assign]
    MediaFileMetadata.mark_for_delete = _mark_once_fetched  # type: ignore[method-assign]


def _clear_sparingly(self: ForwardMsgQueue, /, *args: Any, **options: Any) -> None:
    """Keep two kinds of unsent message, which Streamlit drops when a script starts.

    One is a fragment's own output. If a run of the whole page has just ended, the browser still hears that it
    succeeded, and removes what it was not sent. A control then loses its focus or a click.

    The other is a reply. The browser would wait for it for ever, with no sign.
    """
    if options.get("fragment_ids_this_run"):
        options["fragment_ids_this_run"] = []
    replies = [message for message in self._queue if message.WhichOneof("type") in _REPLIES]
    _clear(self, *args, **options)
    if options.get("retain_lifecycle_msgs"):  # without this, it is being emptied because all has been sent
        self._queue += [reply for reply in replies if reply not in self._queue]


@dataclass
class _Download:
    """What a download button offered when it was last drawn. It lives for as long as Streamlit holds it."""

    make: Callable[[], Any]
    file_id: str = ""

    def __call__(self) -> Any:
        return self.make()


_downloads: WeakValueDictionary[str, _Download] = WeakValueDictionary()


def _offer_download(self: MediaFileManager, make: Callable[[], Any], /, *args: Any, **options: Any) -> str:
    """Name a download by its tab and its button. Streamlit's own name ends at the next redraw, even under a click."""
    context: Any = get_script_run_ctx()
    name, download = f"{context.session_id} {options['element_id']}", _Download(make)
    download.file_id = _add_deferred(self, download, *args, **options)
    _downloads[name] = download
    return name


def _make_download(self: MediaFileManager, file_id: str) -> str:
    download = _downloads.get(file_id)
    return _execute_deferred(self, download.file_id if download else file_id)


def _mark_once_fetched(self: MediaFileMetadata) -> None:
    """Give the browser time. Streamlit deletes a download once any two scripts have run, which a class does at once."""
    if time.monotonic() - vars(self).setdefault("unused_since", time.monotonic()) > SECONDS_TO_FETCH:
        _mark_for_delete(self)
