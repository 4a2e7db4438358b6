import os
from pathlib import Path

import pytest
from hypothesis import settings

from hierviz.jobs.runner import Runner

settings.register_profile("quick", max_examples=150, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HIERVIZ_DATA_DIR", str(tmp_path / "user data"))
    monkeypatch.delenv("HIERVIZ_SCHEDULER", raising=False)


@pytest.fixture(scope="session")
def public():
    """Other people's data sets and trees, which are not part of the project."""
    if "HIERVIZ_TEST_DATA" not in os.environ:
        pytest.skip("HIERVIZ_TEST_DATA is not set")
    return Path(os.environ["HIERVIZ_TEST_DATA"]).resolve()


@pytest.fixture
def runner():
    return Runner(workers=2)
