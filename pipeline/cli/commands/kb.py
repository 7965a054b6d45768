"""`newslink kb`: build, change and inspect knowledge bases."""

import dataclasses
import json
from typing import Annotated

import typer
from typer import Argument, Option

from newslink.pipeline.cli.kb_build import (
    ColumnOption,
    build,
    column_pairs,
    count_entities,
    print_look_alikes,
    wikipedia,
)

_Kb = Annotated[str, Argument(metavar="KB", help="The folder of a built KB.")]
_Id = Annotated[str, Argument(metavar="ID", help="An entity's id.")]
_Alias = Annotated[str, Argument(metavar="ALIAS", help="A name, as articles write it.")]


def add(
    kb: _Kb,
    sources: Annotated[
        list[str],
        Argument(metavar="SOURCE...", help="Entity files, or an edited file of look-alikes."),
    ],
    column: ColumnOption = None,
) -> None:
    """Add entities, or replace those of the same id. Safe while a job reads the KB."""
    from newslink.models.kb import add_entities

    report = add_entities(kb, sources, columns=column_pairs(column))
    replaced = f", in place of {report.merged:,}" if report.merged else ""
    print(f"Added {count_entities(report.entities)} to {kb}{replaced}; version {report.version}")
    print_look_alikes(kb, report)


def remove(kb: _Kb, ids: Annotated[list[str], Argument(metavar="ID...")]) -> None:
    """Remove entities. Safe while a job reads the KB."""
    from newslink.models.kb import remove_entities

    version = remove_entities(kb, ids)
    print(f"Removed {count_entities(len(set(ids)))} from {kb}; version {version}")


def block(kb: _Kb, entity_id: _Id, alias: _Alias) -> None:
    """Stop one name from leading to one entity."""
    from newslink.models.kb import block_alias

    version = block_alias(kb, entity_id, alias)
    print(f"Blocked {alias!r} for {entity_id}; version {version}")


def unblock(kb: _Kb, entity_id: _Id, alias: _Alias) -> None:
    """Undo `block`."""
    from newslink.models.kb import block_alias

    version = block_alias(kb, entity_id, alias, blocked=False)
    print(f"Unblocked {alias!r} for {entity_id}; version {version}")


def pin(kb: _Kb, entity_id: _Id, alias: _Alias) -> None:
    """Make one name, as written, always link to one entity."""
    from newslink.models.kb import pin_alias

    version = pin_alias(kb, entity_id, alias)
    print(f"Pinned {alias!r} to {entity_id}; version {version}")


def unpin(kb: _Kb, entity_id: _Id, alias: _Alias) -> None:
    """Undo `pin`."""
    from newslink.models.kb import pin_alias

    version = pin_alias(kb, entity_id, alias, pinned=False)
    print(f"Unpinned {alias!r} from {entity_id}; version {version}")


def lookup(
    name: Annotated[
        str, Argument(metavar="NAME", help="A name, part of one, an id or an identifier.")
    ],
    kb: Annotated[
        str | None, Option(help="world, starter, a built KB or an entity file. [default: world]")
    ] = None,
    limit: Annotated[int, Option(min=1, max=100_000, help="The most entities to show.")] = 10,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object a line.")] = False,
) -> None:
    """Show the entities that a name could mean, the likeliest first."""
    from newslink.models.kb import KnowledgeBase, resolve_kb
    from newslink.models.kb.facts import IDENTIFIERS
    from newslink.models.text.names import name_key, written_form

    with KnowledgeBase.open(resolve_kb(kb)) as opened:
        pinned = opened.get(opened.corrections.pins.get(written_form(name), ""))
        found = {pinned: "pin"} if pinned else {}
        for named in opened.matches(name_key(name), limit):
            found.setdefault(named.entity, "name")
        if with_that_id := opened.get(opened.current_id(name)):
            found.setdefault(with_that_id, "id")
        for scheme in IDENTIFIERS:
            for record in opened.find(scheme, name):
                found.setdefault(record.entity(), "id")
        for entity in opened.containing(name_key(name), limit):
            found.setdefault(entity, "part")
        for entity, match in list(found.items())[:limit]:
            (record,) = opened.find("id", entity.id)
            aliases = [alias.text for alias in record.aliases if alias.text != entity.name]
            if as_json:
                extra = {
                    **entity.facts._asdict(),
                    "aliases": aliases,
                    "blocked_aliases": record.blocked,
                    "pinned_aliases": record.curation.pinned,
                    "same_as": record.curation.former_ids,
                    "look_alikes": record.curation.look_alikes,
                    "properties": dict(record.properties),
                    "match": match,
                }
                fields = dataclasses.asdict(entity)
                del fields["facts"]
                print(json.dumps(fields | extra, ensure_ascii=False))
                continue
            facts = {
                "id": entity.id,
                "type": entity.type,
                "description": entity.description,
                "popularity": None if entity.popularity is None else f"{entity.popularity:,.10g}",
                "wikipedia": entity.wikipedia,
                "wikidata": entity.wikidata,
                **entity.facts.known(),
                "aliases": " | ".join(aliases[:12]) + (" | ..." if aliases[12:] else ""),
                "blocked": " | ".join(record.blocked),
                "pinned": " | ".join(record.curation.pinned),
                "same as": " | ".join(record.curation.former_ids),
                "looks like": " | ".join(record.curation.look_alikes),
                "properties": " | ".join(map(": ".join, record.properties)),
            }
            print(entity.name + ("  (holds the name)" if match == "part" else ""))
            for label, fact in facts.items():
                if fact not in (None, ""):
                    print(f"  {label:12}{fact}")
    if not found and not as_json:
        print(f"No entity is named {name!r}.")


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        help="Build, change and inspect knowledge bases.",
        no_args_is_help=True,
        rich_markup_mode=None,
    )
    for command in (build, wikipedia, add, remove, block, unblock, pin, unpin, lookup):
        group.command()(command)
    app.add_typer(group, name="kb")
