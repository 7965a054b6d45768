import pytest

from newslink.models.kb import KnowledgeBase, resolve_kb


@pytest.fixture(scope="module")
def world():
    with KnowledgeBase.open(resolve_kb(None)) as kb:
        yield kb
