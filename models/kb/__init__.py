"""Knowledge bases: entities and their names, on disk and shared by memory mapping."""

from newslink.models.kb.build import BuildReport, add_entities, build_kb
from newslink.models.kb.curation import block_alias, pin_alias, remove_entities
from newslink.models.kb.entities import AliasMatch, Entity
from newslink.models.kb.facts import NO_FACTS, Facts
from newslink.models.kb.knowledge_base import KnowledgeBase
from newslink.models.kb.resolve import resolve_kb
from newslink.models.kb.versions import current_version

__all__ = [
    "NO_FACTS",
    "AliasMatch",
    "BuildReport",
    "Entity",
    "Facts",
    "KnowledgeBase",
    "add_entities",
    "block_alias",
    "build_kb",
    "current_version",
    "pin_alias",
    "remove_entities",
    "resolve_kb",
]
