"""The manual's examples that need no files run as they are written."""

import re
import subprocess
import sys

import pytest
from support.workloads import REPOSITORY


@pytest.mark.parametrize("page", ["cells.md", "passes.md"])
def test_the_example_runs(page, tmp_path):
    [example] = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)
    (tmp_path / "example.py").write_text(example)
    result = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def test_the_page_of_operators_is_current():
    printed = subprocess.run([sys.executable, REPOSITORY / "scripts/operators.py"], capture_output=True, check=True)
    assert printed.stdout == (REPOSITORY / "docs/operators.md").read_bytes()
