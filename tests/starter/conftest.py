import pytest

from newslink.models.kb import KnowledgeBase, resolve_kb


@pytest.fixture(scope="package")
def world():
    with KnowledgeBase.open(resolve_kb(None)) as kb:
        yield kb


@pytest.fixture(scope="package")
def world_columns(world):
    columns = {"id": [], "wikipedia": [], "facts": []}
    for record in world.records():
        for name, values in columns.items():
            values.append(getattr(record, name))
    return columns
