"""The table `described`: one row for each entity that the chosen documents name."""

from newslink.models.kb import KnowledgeBase
from newslink.pipeline.graph.tables.facts import build_facts
from newslink.pipeline.store.snapshot import Snapshot

# A name with a space or a dot between its parts, or a Chinese name with its given name.
FULL_NAME = r"\S[\s·•・‧]\S|^\p{Han}{2,4}$"

# What the mentions say: a linked entity's newest name, and a NIL cluster's commonest spelling.
# A person's commonest is mostly the surname, so a full name comes first.
_NAMINGS = f"""
CREATE TABLE namings AS
SELECT entity_id, is_nil, name, entity_type, wikipedia, wikidata,
    count(*) AS uses, max(processed_at) AS seen
FROM found WHERE is_kept GROUP BY ALL;
CREATE TABLE types AS
SELECT entity_id, entity_type AS type, max(max(seen)) OVER (PARTITION BY entity_id) AS last_seen_at
FROM namings GROUP BY entity_id, entity_type
QUALIFY row_number() OVER (
    PARTITION BY entity_id ORDER BY entity_type IS NULL, sum(uses) DESC, entity_type
) = 1;
CREATE TABLE names AS
SELECT entity_id, name, is_nil, wikipedia, wikidata FROM namings
GROUP BY entity_id, name, is_nil, wikipedia, wikidata
QUALIFY row_number() OVER (
    PARTITION BY entity_id
    ORDER BY is_nil, CASE WHEN NOT is_nil THEN max(seen) END DESC,
        is_nil AND count_if(entity_type = 'PER') > 0 AND regexp_matches(name, '{FULL_NAME}') DESC,
        sum(uses) DESC, name, wikipedia, wikidata
) = 1
"""

# Over all current documents, so that a daily export does not take everyone for new.
_FIRST_SEEN = """
CREATE TABLE first_seen AS
SELECT entity_id, min(appeared_at) AS first_seen_at
FROM graph_mentions JOIN appearances USING (part, record_id) WHERE is_kept GROUP BY entity_id
"""

# The load statements choose in the same way, among all the roles that a graph has.
_COMMONEST_ROLES = """
CREATE TABLE commonest_roles AS
SELECT person_id AS entity_id, arg_max(said, (uses, said)) AS commonest_role FROM (
    SELECT person_id, count(*) AS uses,
        concat(if(is_former, 'former ', ''), role, ', ', coalesce(facts.name, names.name)) AS said
    FROM roles JOIN names USING (entity_id) LEFT JOIN facts ON facts.id = entity_id
    WHERE person_id IN (SELECT entity_id FROM names WHERE is_nil) GROUP BY ALL
) GROUP BY person_id
"""

_DESCRIBED = """
CREATE TABLE described AS
SELECT entity_id, coalesce(facts.name, names.name) AS name,
    coalesce(facts.type, types.type) AS type, is_nil,
    if(facts.id IS NULL, names.wikipedia, facts.wikipedia) AS wikipedia,
    if(facts.id IS NULL, names.wikidata, facts.wikidata) AS wikidata,
    last_seen_at, coalesce(description, commonest_role) AS description,
    facts.* EXCLUDE (id, name, type, wikipedia, wikidata, description), first_seen_at
FROM names JOIN types USING (entity_id) JOIN first_seen USING (entity_id)
LEFT JOIN commonest_roles USING (entity_id) LEFT JOIN facts ON facts.id = entity_id
ORDER BY entity_id
"""


def name_entities(snapshot: Snapshot, kb: KnowledgeBase | None) -> None:
    snapshot.execute(_NAMINGS)
    build_facts(snapshot, kb)


def describe_entities(snapshot: Snapshot) -> None:
    """Needs `roles`, and the tables of `name_entities`."""
    for statement in (_FIRST_SEEN, _COMMONEST_ROLES, _DESCRIBED):
        snapshot.execute(statement)
