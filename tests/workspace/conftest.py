import pytest

from hierviz.workspace.server import Server


@pytest.fixture
def restart(tmp_path):
    """Each call is a new server on the same folder."""
    return lambda owner="local": Server(tmp_path).workspace(owner)
