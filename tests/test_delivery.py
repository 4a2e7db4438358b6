"""A fragment can start before the page that holds it has been sent."""

from types import SimpleNamespace

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

from hierviz.ui.delivery import keep_unsent_fragments


def test_a_page_that_is_said_to_be_whole_was_sent_whole(monkeypatch):
    monkeypatch.setattr(ForwardMsgQueue, "clear", ForwardMsgQueue.clear)  # to be put back
    keep_unsent_fragments()
    queue = ForwardMsgQueue()
    queue.enqueue(ForwardMsg(delta={"fragment_id": "results", "new_element": {"html": {"body": "rows"}}}))
    queue.enqueue(ForwardMsg(script_finished=ForwardMsg.FINISHED_SUCCESSFULLY))
    AppSession._clear_queue(SimpleNamespace(_browser_queue=queue), ["results"])
    assert [message.WhichOneof("type") for message in queue.flush()] == ["delta", "script_finished"] and len(queue) == 0
