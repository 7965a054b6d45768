"""Turns candidates' probabilities into links, and gives the unlinked names their ids."""

import math
import operator
from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newslink.models.core.languages import Cues
from newslink.models.core.records import stable_id
from newslink.models.kb import Entity
from newslink.models.linking.clues import people
from newslink.models.linking.clues.acronyms import defined_acronyms
from newslink.models.linking.clues.evidence import RankedNames
from newslink.models.linking.clues.organizations import favour_known_organizations
from newslink.models.linking.clues.places import apply_places
from newslink.models.linking.clues.repeats import pool_repeats
from newslink.models.linking.clues.ties import settle_ties
from newslink.models.linking.config import Calibration
from newslink.models.linking.document_names import DocumentNames
from newslink.models.linking.evidence import is_own_name
from newslink.models.linking.short_forms import Name, full_forms
from newslink.models.text.names import has_han, name_key

# With calibrated scores, the threshold that gives the best F1 is half of that F1.
DEFAULT_MIN_LINK_SCORE = 0.42
_KEPT_CANDIDATES = 5
# Below this, what a row does not sum to is mostly rounding.
_LEAST_NIL_PROBABILITY = 1e-5

Scored = list[tuple[Entity, float]]


class Decision(NamedTuple):
    """The candidates, best first. The first is the link, unless there is a `nil_id`."""

    candidates: Scored
    nil_id: str | None

    @property
    def entity(self) -> Entity | None:
        return None if self.nil_id else self.candidates[0][0]

    @classmethod
    def certain(cls, entity: Entity) -> "Decision":
        return cls([(entity, 1.0)], None)

    def links_to(self, entity_ids: Set[str]) -> bool:
        return self.entity is not None and self.entity.id in entity_ids


def logit(probability: float) -> float:
    bounded = 1e-4 if probability < 1e-4 else 1 - 1e-4 if probability > 1 - 1e-4 else probability
    return math.log(bounded / (1 - bounded))


def traits_of(entity_type: str | None, has_own_name: bool) -> list[str]:
    """What `Calibration` may have a shift for."""
    traits = [entity_type] if entity_type else []
    return [*traits, "own_name"] if has_own_name else traits


def link_scores(candidates: Scored, name: Name, calibration: Calibration) -> list[float]:
    """Calibrates the probabilities of a name's candidates."""
    span_logit = calibration.span_slope * logit(name.score) + calibration.span_bias
    by_own_name: dict[bool, tuple[float, float]] = {}
    scores, slope = [], calibration.entity_slope
    for entity, probability in candidates:
        if (has_own_name := is_own_name(name.key, entity)) not in by_own_name:
            of_span, bias = span_logit, calibration.entity_bias
            for trait in traits_of(name.entity_type, has_own_name):
                of_span += calibration.span_shifts.get(trait, 0.0)
                bias += calibration.entity_shifts.get(trait, 0.0)
            by_own_name[has_own_name] = 1 / (1 + math.exp(-of_span)), bias
        span, bias = by_own_name[has_own_name]
        scores.append(span / (1 + math.exp(-slope * logit(probability) - bias)))
    return scores


def decide(
    document: DocumentNames,
    probabilities: Sequence[NDArray[np.float32]],
    *,
    text: str,
    cues: Cues,
    calibration: Calibration,
    min_link_score: float,
    doc_id: str,
) -> list[Decision]:
    """A decision for each name, given a row of its candidates' probabilities."""
    names = document.names
    candidates = [document.candidates[name.key] for name in names]
    rows = [row[: len(own.entities)] for row, own in zip(probabilities, candidates, strict=True)]
    ranked = RankedNames(text, cues, names, candidates, rows)
    pool_repeats(ranked)
    settle_ties(ranked, document.corrections.look_alikes)
    favour_known_organizations(ranked)
    apply_places(ranked, document.regions)
    people.apply_titles(ranked)
    people.rule_out_strangers(ranked)

    fuller, acronyms = full_forms(names, document.longer), defined_acronyms(ranked)
    pinned = {name[:2]: entity for name, entity in document.corrections.pinned}
    decisions: dict[int, Decision] = {}
    # Longest first, so that a short form finds its full name decided.
    for index in sorted(range(len(names)), key=lambda i: -len(names[i].key)):
        name = names[index]
        if name[:2] in pinned:
            decisions[index] = Decision.certain(pinned[name[:2]])
            continue
        entities, row = candidates[index].entities, rows[index].tolist()
        full = {other: decisions[other] for other in fuller[index] if other in decisions}
        defined = acronyms.get(name.key)
        if blocked := document.corrections.blocked.get(index):
            entities, row = _without(blocked, entities, row)
            full = {other: one for other, one in full.items() if not one.links_to(blocked)}
            defined = None if defined is None or decisions[defined].links_to(blocked) else defined
        scored = _calibrated(entities, row, name, calibration)
        if scored and scored[0][1] >= min_link_score:
            own = Decision(scored, None)
        else:
            unknown = (one.nil_id for one in full.values() if one.nil_id)
            own = Decision(scored, next(unknown, None) or _nil_id(name, doc_id))
        if defined is not None:
            own = _as_defined(own, decisions[defined], names[defined])
        elif full and name.entity_type == "PER":
            own = _among_relatives(ranked, index, own, full)
        decisions[index] = own
    return [decisions[index] for index in range(len(names))]


def _without(
    blocked: Set[str], entities: list[Entity], row: list[float]
) -> tuple[list[Entity], list[float]]:
    """The other candidates and NIL share what the blocked ones had."""
    kept = [index for index, entity in enumerate(entities) if entity.id not in blocked]
    left = sum(row[index] for index in kept) + max(1 - sum(row), _LEAST_NIL_PROBABILITY)
    return [entities[index] for index in kept], [row[index] / left for index in kept]


def _as_defined(own: Decision, full: Decision, name: Name) -> Decision:
    """An acronym follows its full name, unless the KB merely spells that a little differently."""
    if own.entity and not full.entity:
        words = set(name.key.split())
        if len(words & set(name_key(own.entity.name).split())) > len(words) / 2:
            return own
    return full


def _among_relatives(
    ranked: RankedNames, index: int, own: Decision, full: dict[int, Decision]
) -> Decision:
    """A surname means one of the article's people who have it, unless the text says otherwise."""
    if titles := people.titles_of(ranked, index):
        holders = {i: one for i, one in full.items() if people.may_hold(one.entity, titles)}
        if not holders and own.entity and people.holds_title(own.entity, titles):
            return own
        full = holders or full
    if sex := people.sex_of(ranked, index, None):
        sexes = {i: people.sex_of(ranked, i, one.entity) for i, one in full.items()}
        for wanted in (sex, None):
            if fitting := {i: one for i, one in full.items() if sexes[i] == wanted}:
                full = fitting
                break
    scores = {entity.id: score for entity, score in own.candidates}
    return max(full.values(), key=lambda one: scores.get(one.entity.id, 0) if one.entity else 0)


def _calibrated(
    entities: list[Entity], row: Sequence[float], name: Name, calibration: Calibration
) -> Scored:
    """The best candidates, with scores that never rise and that sum to at most 1."""
    best = sorted(zip(entities, row, strict=False), key=operator.itemgetter(1), reverse=True)
    del best[_KEPT_CANDIDATES:]
    scored: Scored = []
    left = lowest = 1.0
    for (entity, _), calibrated in zip(best, link_scores(best, name, calibration), strict=True):
        score = min(left, calibrated)
        lowest = min(lowest, score)
        scored.append((entity, lowest))
        left -= score
    return scored


def _nil_id(name: Name, doc_id: str) -> str:
    """An id that is the same in every document, unless the name may be a bare surname."""
    if has_han(name.key):
        bare = len(name.key) == 1 or not _is_full_chinese_name(name.surface, name.key)
    else:
        bare = " " not in name.key
    local = bare and name.entity_type in ("PER", None)
    return f"nil-{stable_id(name.key or name.surface, doc_id if local else '')[:20]}"


# A Chinese full name is one of these and one or two more characters.
# A foreign full name in Chinese has a dot between its parts.
_FAMILY_NAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许邓韩冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚"
    "沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严欧莫孔向常汤"
    "康易乔赖文施洪温柯萧傅"
)


def _is_full_chinese_name(surface: str, key: str) -> bool:
    return not surface.isalpha() or (len(key) <= 3 and key[0] in _FAMILY_NAMES)
