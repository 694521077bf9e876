import shutil
import textwrap

import pytest

from support import ROOT


@pytest.fixture
def app(tmp_path):
    """Writes app.py beside the tiny network's module, and returns the operand for a name in it."""
    shutil.copy(ROOT / "tests/models/network.py", tmp_path)

    def write(source, name="f"):
        (tmp_path / "app.py").write_text("import numpy as np\nimport network\n" + textwrap.dedent(source))
        return f"{tmp_path}/app.py:{name}"

    return write
