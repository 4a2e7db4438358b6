import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hierviz
from hierviz.models.compiling import compile_kernels


def printed(script, folder=".", **environment):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, check=True, stdout=subprocess.PIPE).stdout


def test_a_later_start_compiles_nothing():
    compile_kernels()
    script = """
from numba.core import event
from tests.helpers import begun, RAGGED, blobs, finished
from hierviz import SharedPrior
from hierviz.models.catalogue import CATALOGUE
with event.install_recorder("numba:compile") as compilations:
    for key in CATALOGUE:
        finished(key, blobs(RAGGED, n_features=5))
    finished(prior=SharedPrior(ard=(1, 1)))
    finished(sampler="hmc", leapfrog_steps=2)
assert not compilations.buffer, compilations.buffer[0][1].data
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.slow
def test_the_process_that_compiles_gets_the_draws_of_the_next(tmp_path):
    script = """
from hierviz.base.digests import digest
from tests.helpers import RAGGED, blobs, finished
for key, settings in (("cormnl", {}), ("hierarchical-rbm", {"n_hidden": 45}), ("hdrbm", {"n_hidden": 100})):
    run = finished(key, blobs(RAGGED, 300, 37), **settings)
    print(digest(*run.fitted.arrays.values(), run.snapshot.held_out.log_probability))
"""
    first = printed(script, NUMBA_CACHE_DIR=str(tmp_path))
    assert len(first.split()) == 3 and any(tmp_path.rglob("*.nbc"))
    assert printed(script, NUMBA_CACHE_DIR=str(tmp_path)) == first


@pytest.mark.slow
def test_an_install_that_numba_must_compile_again_does_not_pass_for_compiled(tmp_path):
    compile_kernels()
    ask = "from hierviz.models.compiling import is_compiled; print(is_compiled())"
    shutil.copytree(Path(hierviz.__file__).parent, tmp_path / "hierviz")
    assert printed(ask).strip() == b"True"
    assert printed(ask, tmp_path).strip() == b"False"
    assert printed(f"import numba; numba.__version__ += '.1'; {ask}").strip() == b"False"
