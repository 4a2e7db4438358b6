import importlib
from pathlib import Path

import pytest

OPTIONAL = {"jax", "numpyro", "nutpie", "psutil", "pymc", "websockets"}


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[1] / "benchmarks").glob("[a-z]*.py")), ids=lambda p: p.stem
)
def test_a_benchmark_finds_all_that_it_imports(path):
    try:
        assert importlib.import_module(f"benchmarks.{path.stem}").__doc__
    except ModuleNotFoundError as error:
        if error.name not in OPTIONAL:
            raise
        pytest.skip(f"{error.name} is not installed")
