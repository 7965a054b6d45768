"""Small KBs for tests."""

import json

from newslink.models.kb import KnowledgeBase
from newslink.models.text.names import name_key


def entity_file(path, *entities):
    path.write_text("".join(json.dumps(entity) + "\n" for entity in entities))
    return path


def ids_named(kb_path, name, limit=30):
    with KnowledgeBase.open(kb_path) as kb:
        return [match.entity.id for match in kb.matches(name_key(name), limit)]


def ids_containing(kb_path, name, limit=30):
    with KnowledgeBase.open(kb_path) as kb:
        return [entity.id for entity in kb.containing(name_key(name), limit)]


def records(kb_path):
    with KnowledgeBase.open(kb_path) as kb:
        return {record.id: record for record in kb.records()}
