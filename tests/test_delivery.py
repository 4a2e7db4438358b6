"""A redraw can begin while a page, a reply or a click is still on its way."""

from types import SimpleNamespace

import pytest
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import media_file_manager
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue
from streamlit.runtime.media_file_manager import MediaFileManager, MediaFileMetadata
from streamlit.runtime.media_file_storage import MediaFileStorageError
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from hierviz.ui import delivery

ROWS = {"fragment_id": "results", "new_element": {"html": {"body": "rows"}}}


@pytest.fixture(autouse=True)
def repaired(monkeypatch):
    for owner, name in (
        (ForwardMsgQueue, "clear"),
        (MediaFileManager, "add_deferred"),
        (MediaFileManager, "execute_deferred"),
        (MediaFileMetadata, "mark_for_delete"),
    ):
        monkeypatch.setattr(owner, name, getattr(owner, name))  # to be put back
    delivery.repair_delivery()


def sent_after_a_start(messages, fragments):
    queue = ForwardMsgQueue()
    for message in messages:
        queue.enqueue(message)
    AppSession._clear_queue(SimpleNamespace(_browser_queue=queue), fragments)
    sent = [message.WhichOneof("type") for message in queue.flush()]
    assert queue.flush() == []
    return sent


def test_a_page_that_is_said_to_be_whole_was_sent_whole():
    page = [ForwardMsg(delta=ROWS), ForwardMsg(script_finished=ForwardMsg.FINISHED_SUCCESSFULLY)]
    assert sent_after_a_start(page, ["results"]) == ["delta", "script_finished"]


@pytest.mark.parametrize("reply", ["file_urls_response", "backend_operation_response"])
def test_a_reply_outlasts_the_page_that_a_rerun_replaces(reply):
    messages = [ForwardMsg(delta=ROWS), ForwardMsg(**{reply: {"error_msg": "any"}})]
    assert sent_after_a_start(messages, None) == [reply]
    assert sent_after_a_start(messages, ["results"]) == ["delta", reply]


def test_a_click_that_crosses_a_redraw_gets_its_own_tabs_file_until_the_button_goes(monkeypatch):
    files = MediaFileManager(storage := MemoryMediaFileStorage("/media"))

    def draw(tab, content):
        monkeypatch.setattr(delivery, "get_script_run_ctx", lambda: SimpleNamespace(session_id=tab))
        monkeypatch.setattr(media_file_manager, "_get_session_id", lambda: tab)
        name = files.add_deferred(lambda: content, "text/csv", "0.1", file_name="rows.csv", element_id="button")
        files.remove_orphaned_files()
        return name

    clicked = draw("mine", b"as it was")
    draw("mine", b"as it is")
    draw("theirs", b"private")
    assert storage.get_file(files.execute_deferred(clicked).removeprefix("/media/")).content == b"as it is"
    files.clear_session_refs("mine")
    files.remove_orphaned_files()
    with pytest.raises(MediaFileStorageError, match="not found"):
        files.execute_deferred(clicked)


def test_a_download_waits_to_be_fetched_while_others_scripts_run_and_is_then_let_go(monkeypatch):
    files, clock = MediaFileManager(storage := MemoryMediaFileStorage("/media")), SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(delivery, "time", clock)
    monkeypatch.setattr(delivery, "get_script_run_ctx", lambda: SimpleNamespace(session_id="mine"))
    address = files.execute_deferred(files.add_deferred(lambda: b"rows", "text/csv", "0.1", element_id="button"))

    def fetch_after_some_scripts():
        for _ in range(5):
            files.remove_orphaned_files()
        return storage.get_file(address.removeprefix("/media/")).content

    assert fetch_after_some_scripts() == b"rows"
    clock.monotonic = lambda: delivery.SECONDS_TO_FETCH + 1
    with pytest.raises(MediaFileStorageError):
        fetch_after_some_scripts()
