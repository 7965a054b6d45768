import json

import pytest

from tests.release import stored


@pytest.fixture
def root(tmp_path):
    return stored.unpack(tmp_path)


@pytest.fixture
def expected(root):
    return json.loads((root / "expected.json").read_text())
