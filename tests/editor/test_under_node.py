import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("file", sorted(Path(__file__).parent.glob("*.test.mjs")), ids=lambda file: file.name)
def test_the_editors_unit_tests_pass(file):
    if not (node := shutil.which("node")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Node.js is not on the PATH")
    result = subprocess.run([node, "--test", file], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
