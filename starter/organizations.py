"""Brands, operators and transit networks from the Name Suggestion Index."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import regex

from newslink.models.kb.descriptions import read_description
from newslink.models.kb.entities import without_qualifier
from newslink.models.kb.facts import Facts
from newslink.models.text.names import name_key
from starter.dictionary import Dictionary
from starter.drafts import Catalog, Draft

_ROLES = ("brand", "operator", "network")
# Most things with a flag are places, so these serve only to give listed bodies their ids.
_FLAG = "flag"
_LEGAL_FORM = re.compile(
    r",? (Inc\.?|Corporation|Corp\.?|Company|Co\.|Ltd\.?|Limited|plc|PLC|AG|SE|S\.A\.|Group)$"
)
# Many operators are given by the Wikidata item of their town, which is not an organization.
_PLACE = re.compile(
    r"^(?:[\w-]+ ){0,3}(city|town|village|municipality|commune|county|capital|state|province|"
    r"region|district|borough|comune|prefecture|canton|department|country|seat)"
    r"( (in|of|and)\b|,|$)",
    re.IGNORECASE,
)
_TOWN_HALL = re.compile(r"(city|town|village|municipality|commune|county) of ", re.IGNORECASE)
_LATIN_NAME = regex.compile(r"[\p{Latin}\d][\p{Latin}\p{Common}]+")
_CHINESE_NAME = regex.compile(r"\p{Han}{2,}")
_VAGUE = {"compan", "based", "headqu", "multin", "intern", "nation", "united", "with", "group"}
_KINDS = {
    "power": "electricity company", "pipeline": "pipeline operator", "route": "transport operator",
    "school": "school authority", "police": "police force", "fire_station": "fire service",
    "hospital": "hospital operator", "post_office": "postal service", "university": "university",
}  # fmt: skip


@dataclass
class _Uses:
    kinds: Counter[str] = field(default_factory=Counter)
    countries: Counter[str] = field(default_factory=Counter)
    chinese: dict[str, None] = field(default_factory=dict)


def _kind(category: str, role: str) -> str:
    tree, key, value = category.split("/")
    if tree == "transit":
        return "transport network" if role == "network" else "transport operator"
    if tree == "brands":
        return "bank" if value in ("bank", "atm") else f"{value.replace('_', ' ')} brand"
    return _KINDS.get(key) or _KINDS.get(value) or "operator of public facilities"


def _read_uses(package: Path, countries: Mapping[str, str]) -> dict[str, _Uses]:
    uses: dict[str, _Uses] = defaultdict(_Uses)
    for category, group in json.loads((package / "dist/json/nsi.json").read_bytes())["nsi"].items():
        for item in group["items"]:
            tags = item["tags"]
            if "subject:wikidata" in tags:
                uses[tags["subject:wikidata"]].kinds[_FLAG] += 1
            for role in _ROLES:
                if f"{role}:wikidata" not in tags:
                    continue
                use = uses[tags[f"{role}:wikidata"]]
                use.kinds[_kind(category, role)] += 1
                for place in item["locationSet"].get("include", ()):
                    code = re.split(r"[-.]", str(place))[0].upper()
                    use.countries[countries.get(code, "")] += 1
                for tag in (f"{role}:zh", f"{role}:zh-Hans", f"{role}:zh-Hant"):
                    if _CHINESE_NAME.fullmatch(tags.get(tag, "")):
                        use.chinese[tags[tag]] = None
    return uses


def _stems(description: str) -> set[str]:
    return {word[:6] for word in name_key(description).split() if len(word) > 3} - _VAGUE


def _same_listed(catalog: Catalog, label: str, description: str) -> Draft | None:
    """A wrong Wikidata id is worse than none, so the name alone is seldom enough."""
    short = _LEGAL_FORM.sub("", label)
    for known in catalog.named(label, short):
        if known.is_listed and known.type == "ORG" and not known.wikidata:
            theirs = catalog.countries_in(description)
            ours = catalog.countries_in(f"{known.wikipedia} {known.description}")
            has_namesakes = known.wikipedia != known.name
            if not ours & theirs and ((ours and theirs) or (ours and has_namesakes)):
                continue
            if "subsidiary of" in description:
                continue
            shared = len(_stems(description) & _stems(known.description))
            is_title = name_key(label) == name_key(known.wikipedia or "")
            is_name = name_key(short) == name_key(_LEGAL_FORM.sub("", known.name))
            if (is_title and (shared or " " in label)) or (is_name and shared >= 2):
                return known
    return None


def add_organizations(
    catalog: Catalog, dictionary: Dictionary, package: Path, countries: Mapping[str, str]
) -> None:
    uses = _read_uses(package, countries)
    codes = {name: code for code, name in countries.items()}
    items = json.loads((package / "dist/wikidata/wikidata.json").read_bytes())["wikidata"]
    surnames = {name_key(draft.name.split()[-1]) for draft in catalog.drafts if draft.type == "PER"}
    # The best-known namesake comes first: it has the most accounts and the oldest item.
    for qid in sorted(uses, key=lambda qid: (-len(_accounts(items, qid)), len(qid), qid)):
        label = without_qualifier(items.get(qid, {}).get("label", ""))
        # Wikidata's description serves as evidence here, and is not copied.
        evidence = items.get(qid, {}).get("description", "")
        if not _LATIN_NAME.fullmatch(label) or _PLACE.match(evidence) or qid in catalog.by_id:
            continue
        use = uses[qid]
        description = use.kinds.most_common(1)[0][0]
        facts = Facts(read_description(evidence).facts.country)
        if len(use.countries) == 1 and "" not in use.countries:
            description += f" in {next(iter(use.countries))}"
            facts = Facts(codes[next(iter(use.countries))])
        draft = Draft(
            ids=[qid],
            name=label,
            type="ORG",
            description=description,
            popularity=2000 * (1 + len(_accounts(items, qid))),
            aliases=[name for name in use.chinese if not dictionary.is_common(name)],
            wikidata=qid,
        )
        if listed := _same_listed(catalog, label, evidence):
            catalog.add(draft, same_as=listed)
            continue
        draft.facts = facts
        key = name_key(label)
        is_risky = (
            len(key) <= 4
            or _FLAG in use.kinds
            or (label.isupper() and len(key) <= 6)
            or key in surnames
            or _TOWN_HALL.match(label)
            or not _accounts(items, qid)
            or (len(key.split()) <= 4 and dictionary.is_common(label))
        )
        taken = any(
            known.is_listed or known.type != "ORG" or known.description == description
            for known in catalog.named(label, _LEGAL_FORM.sub("", label))
        )
        if not is_risky and not taken:
            draft.aliases = [name for name in draft.aliases if not catalog.named(name)]
            catalog.add(draft)


def _accounts(items: Mapping[str, Mapping[str, Mapping[str, str]]], qid: str) -> Mapping[str, str]:
    return items.get(qid, {}).get("identities", {})
