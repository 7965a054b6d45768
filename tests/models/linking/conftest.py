"""A small KB of namesakes, and texts whose names are marked as [TYPE name]."""

import json
import re

import numpy as np
import pytest

from newslink.models.candidates.document import with_candidates
from newslink.models.candidates.finder import CandidateFinder
from newslink.models.kb import KnowledgeBase, build_kb
from newslink.models.kb.knowledge_base import WithoutBlocks
from newslink.models.languages import profiles
from newslink.models.ranking.config import Calibration
from newslink.models.resolution.blocks_and_pins import CorrectionFinder
from newslink.models.resolution.calibration import Scorer
from newslink.models.resolution.decisions import decide
from newslink.models.resolution.ranked_names import RankedNames
from newslink.models.resolution.rules import apply_link_rules
from newslink.models.spans.names import names_of
from newslink.models.text.chunks import ChunkedText
from newslink.models.text.names import has_han
from newslink.models.text.windows import WordSpan
from newslink.models.text.words import split_words

# In falling order of popularity: title | type | description | aliases
_ENTITIES = """
Athens | LOC | capital of Greece |
Georgia (country) | LOC | country in the Caucasus |
Georgia (U.S. state) | LOC | southern US state |
Ohio | LOC | midwestern US state |
Alabama | LOC | southern US state |
Virginia | LOC | southern US state |
Kenya | LOC | country in East Africa | Kenyan;肯尼亚
Uganda | LOC | country in East Africa | 乌干达
Winston-Salem | LOC | city in North Carolina |
Athens, Georgia | LOC | city in Georgia, United States | Athens
Athens, Ohio | LOC | college town | Athens
Alabama, Ohio | LOC | village | Alabama
Barack Obama | PER | former president of the United States | Obama;奥巴马
Michelle Obama | PER | American lawyer and author |
Ron Paul | PER | presidential candidate from Texas | Paul
Ada Paul | PER | president of Ruritania |
Rand Paul | PER | American senator from Kentucky |
Ken Griffey | PER | baseball outfielder of the 1970s |
Ken Griffey Jr. | PER | baseball outfielder of the 1990s |
Emma Watson | PER | English actress |
Jon Tester | PER | American senator and farmer |
Winston | PER | painter |
Salem | PER | singer |
World Health Organization | ORG | health agency | WHO
Food and Agriculture Organization | ORG | food agency | FAO
Puma | ORG | maker of sportswear |
Emirates | ORG | airline of Dubai |
Nasdaq | ORG | stock exchange |
Ministry of Health (Kenya) | ORG | ministry |
Ministry of Health (Uganda) | ORG | ministry |
Jürgen Klopp | PER | football manager |
"""


@pytest.fixture(scope="session")
def namesakes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("namesakes")
    entities = [{"id": "own", "name": "Ida Brandt", "type": "PER"}]
    for rank, line in enumerate(_ENTITIES.strip().splitlines()):
        title, kind, description, aliases = (cell.strip() for cell in line.split("|"))
        entities.append(
            {"id": title, "name": title, "type": kind, "description": description}
            | {"aliases": [*filter(None, aliases.split(";"))], "popularity": 100 - rank}
            | ({"kind": "country"} if description.startswith("country") else {})
        )
    (folder / "kb.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in entities))
    build_kb([folder / "kb.jsonl"], folder / "kb")
    with KnowledgeBase.open(folder / "kb") as kb:
        yield kb


@pytest.fixture(scope="session")
def finder(namesakes):
    return CandidateFinder(namesakes)


@pytest.fixture
def resolve(parse):
    def resolve(kb, marked, rows=None, *, threshold=0.4, doc_id="a"):
        """Names with their decisions. By default, the ranker takes the most popular candidate."""
        body, spans = parse(marked)
        cues = profiles()["zh" if has_han(marked) else "en"].cues
        finder = CandidateFinder(WithoutBlocks(kb))
        document = with_candidates([(body, names_of(body, spans), cues)], finder)[0]
        rows = [
            np.array([*row] + [0.001] * 30)[: len(found.entities)]
            for row, found in zip(rows or [[0.9]] * 99, document.by_name, strict=False)
        ]
        scorer = Scorer(Calibration(), threshold)
        ranked = RankedNames(body.text, cues, document, rows, kb.corrections.look_alikes, kb.is_own)
        corrections = CorrectionFinder(kb).find(body, document, "doc", False)
        return decide(apply_link_rules(ranked), corrections, scorer, doc_id)

    return resolve


@pytest.fixture
def parse():
    def parse(marked):
        text, ranges = "", []
        for plain, kind, name in re.findall(r"([^\[]+)|\[(\w+) ([^]]+)]", marked):
            if name:
                ranges.append((len(text), len(text) + len(name), kind))
            text += plain or name
        words = split_words(text)
        spans = [
            WordSpan(words.starts.index(start), words.ends.index(end) + 1, kind, 0.99)
            for start, end, kind in ranges
        ]
        return ChunkedText(text, words, []), spans

    return parse
