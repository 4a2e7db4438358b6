from unittest.mock import Mock

import pytest

from hierviz.ui import page


@pytest.fixture
def streamlit(monkeypatch):
    """A stand-in for Streamlit, in which a fragment runs once."""
    streamlit = Mock(**{"fragment.return_value": lambda part: part})
    monkeypatch.setattr(page, "st", streamlit)
    monkeypatch.setattr(page, "SERVER", Mock(**{"runner.crowding": 1}))
    monkeypatch.setattr(page, "this_tab", lambda: Mock(**{"has_work.return_value": False}))
    return streamlit


def test_a_result_that_arrives_just_before_its_placeholder_redraws_the_page(streamlit):
    page.placeholder(Mock(), is_missing=lambda: False)
    streamlit.rerun.assert_called_once()


def test_a_placeholder_keeps_asking_while_its_result_is_missing(streamlit):
    page.placeholder(Mock(), is_missing=lambda: True)
    streamlit.fragment.assert_called_once_with(run_every=page.POLL_SECONDS)
    streamlit.rerun.assert_not_called()


def test_a_live_part_that_has_ended_sets_no_timer(streamlit):
    page.live(Mock(), is_active=lambda: False)
    streamlit.fragment.assert_called_once_with(run_every=None)
    streamlit.rerun.assert_not_called()
