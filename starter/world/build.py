"""Compiles the long tail: `python -m starter.world.build FOLDER`, after `starter.build`.

It refuses to lose a released id. `starter.world.amend` changes the tail without that risk.
"""

import gc
import math
import sys
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from newslink.models.kb import KnowledgeBase, resolve_kb
from newslink.models.kb.entities import EntityRecord, without_qualifier
from newslink.models.kb.locations import STARTER
from newslink.models.kb.long_tail import TailRow, title_words
from newslink.models.kb.packed import SEPARATOR
from newslink.models.kb.shipped import LONG_TAIL
from newslink.models.text.names import name_key
from starter.drafts import read_lists
from starter.released import tail_ids
from starter.world.aliases import Claim, link_claims, title_claims
from starter.world.articles import Article, Articles, read_articles
from starter.world.chinese import chinese_names
from starter.world.kinds import infer_kinds
from starter.world.priors import TailEntity, popularity, weigh_rivals
from starter.world.tables import Tables
from starter.world.twins import TwinFinder, names_of
from starter.world.vocabulary import MINOR_WORKS

_SCHEMA = pa.schema(
    zip(
        TailRow._fields,
        (
            pa.string(),
            pa.int32(),
            *[pa.string()] * 3,
            pa.int8(),
            *[pa.string()] * 2,
            pa.list_(pa.int8()),
        ),
        strict=True,
    )
)


def _least_strings(article: Article, common: Collection[str]) -> float:
    """How well known an article must be to be worth its bytes. News names people most."""
    if article.may_be_noun and not article.type:
        return math.inf
    if article.qualifier and article.qualifier.split()[-1].lower() in MINOR_WORKS:
        return 14
    if article.type:
        return {"PER": 2, "ORG": 3, "LOC": 3}.get(article.type, 6)
    words = article.key.split()
    if any(word in common or not word.isalpha() for word in words):
        return 7
    return 3 if len(words) <= 3 else 5


def gather(
    tables: Tables,
    articles: Articles,
    chinese: Mapping[Article, Sequence[str]],
    twins: Mapping[Article, EntityRecord],
    common: Collection[str],
) -> list[TailEntity]:
    """The entities to ship, with all the names that may mean them."""
    owners: dict[Article, TailEntity] = {}
    joined: dict[str, TailEntity] = {}
    for article, record in twins.items():
        prior = popularity(article.strings)
        # The table's names for a listed entity are no likelier for its being listed.
        prior = prior if record.wikipedia else int(max(prior, record.popularity or 0))
        entity = joined.setdefault(record.id, TailEntity(article, record, prior))
        entity.popularity = max(entity.popularity, prior)
        if not article.lists_namesakes:
            owners[article] = entity
    entities = list(joined.values())
    for article in articles.by_title.values():
        if article.is_named and article not in twins:
            least = _least_strings(article, common)
            if article.strings >= least or (article in chinese and least < math.inf):
                owners[article] = TailEntity(article, None, popularity(article.strings))
                entities.append(owners[article])
    for article, entity in owners.items():
        for claim in title_claims(article, common):
            entity.claim(article.key if claim.text == article.name else name_key(claim.text), claim)
        for place, name in enumerate(chinese.get(article, ())):
            weight = (1 if place == 0 else 1 / 2) / (4 if article.qualifier else 1)
            entity.claim(name_key(name), Claim(name, weight))
    by_title = {article.title: article for article in owners}
    for article, claims in link_claims(tables, by_title, common):
        for key, claim in claims.items():
            owners[article].claim(key, claim)
    return entities


def _row(entity: TailEntity) -> TailRow:
    article, twin = entity.article, entity.twin
    title = (twin and twin.wikipedia) or article.title
    prior = popularity(article.strings)
    places = {word: f"{{{place}}}" for place, word in enumerate(title_words(title))}

    def packed(text: str) -> str:
        return " ".join(places.get(word, word) for word in text.split(" "))

    def power(claim: Claim) -> int:
        return round(math.log2(claim.weight * entity.popularity / prior))

    claims = dict(entity.claims)
    name = without_qualifier(title)
    own = claims.pop(article.key if name == article.name else name_key(name), None)
    chinese = [claim for claim in claims.values() if max(claim.text) >= "\u3400"]
    english = sorted(
        (packed(claim.text), power(claim)) for claim in claims.values() if claim not in chinese
    )
    return TailRow(
        title=title,
        popularity=prior,
        type=None if twin else article.type,
        description=packed(article.description) if article.description and not twin else None,
        starter_id=twin and twin.id,
        weight=power(own) if own else None if entity.is_listed else 0,
        aliases=SEPARATOR.join(text for text, _ in english),
        chinese=SEPARATOR.join(claim.text for claim in chinese),
        weights=[weight for _, weight in english] + [power(claim) for claim in chinese],
    )


def write_tail(entities: Sequence[TailEntity], path: Path, level: int = 11) -> pa.Table:
    """Sorted titles share their beginnings, and one large page compresses best."""
    rows = sorted(map(_row, entities), key=lambda row: row.title)
    table = pa.table(list(map(list, zip(*rows, strict=True))), schema=_SCHEMA)
    if path.exists() and (lost := sorted(tail_ids(pq.read_table(path)) - tail_ids(table))):
        raise ValueError(f"{len(lost)} released ids would be lost, such as {lost[:10]}")
    pq.write_table(
        table,
        path,
        compression="brotli",
        compression_level=level,
        use_dictionary=["popularity", "type", "description", "weight", "weights.list.element"],
        column_encoding={"title": "DELTA_BYTE_ARRAY"},
        row_group_size=len(rows),
        data_page_size=1 << 30,
        max_rows_per_page=len(rows) * 2,
        write_statistics=False,
    )
    return table


def demonyms() -> set[str]:
    return {
        alias
        for draft in read_lists()
        if draft.subject == "countries"
        for alias in draft.aliases
        if alias.endswith(("an", "ese", "ish", "i", "ch", "ss", "ek"))
    }


def main(sources: Path) -> None:
    sys.path.append(str(sources / "python"))
    from starter.dictionary import Dictionary
    from starter.world.vocabulary import common_words

    gc.disable()  # Millions of objects live to the end, and would be scanned again and again.
    with KnowledgeBase.open(resolve_kb(STARTER)) as kb:
        starter = list(kb.records())
    tables, dictionary = Tables(sources / "wikidict"), Dictionary()
    common = common_words(tables, dictionary.is_common)
    articles = read_articles(tables, common, (name for one in starter for name in names_of(one)))
    infer_kinds(tables, articles, common, demonyms())
    chinese = chinese_names(tables, articles, dictionary.is_common)
    twins = TwinFinder(tables, articles, chinese, starter, common).find()
    entities = gather(tables, articles, chinese, twins, common)
    weigh_rivals(entities, starter, {draft.ids[0]: draft.doubtful for draft in read_lists()})
    write_tail(entities, LONG_TAIL)
    print(f"{len(entities):,} entities in {LONG_TAIL.stat().st_size:,} bytes")
    print("By type:", dict(Counter(entity.article.type for entity in entities)))
    print("In the starter:", sum(entity.twin is not None for entity in entities))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
