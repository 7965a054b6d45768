"""A document between the annotator's steps. Each record can be pickled, and none needs torch.

Document -chunk-> ChunkedDocument -recognize-> RecognizedDocument -find_candidates->
DocumentWithCandidates -rank-> RankedDocument -decide-> AnnotatedDocument
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from newslink.models.candidates.document import DocumentNames
from newslink.models.core.records import Document
from newslink.models.ner.inputs import EncodedPassage
from newslink.models.ranking.inputs import LinkerInput
from newslink.models.text.chunks import ChunkedText
from newslink.models.text.windows import WordSpan


@dataclass(frozen=True)
class SplitDocument:
    """What every record here holds. `body` is the title and the text, in words and chunks."""

    document: Document
    lang: str
    body: ChunkedText


@dataclass(frozen=True)
class ChunkedDocument(SplitDocument):
    # One for each chunk, or none if the linker's span heads find the names.
    recognizer_inputs: list[EncodedPassage]


@dataclass(frozen=True)
class RecognizedDocument(SplitDocument):
    spans: list[WordSpan]


@dataclass(frozen=True)
class DocumentWithCandidates(SplitDocument):
    names: DocumentNames
    # Of the KB that the candidates came from.
    kb_version: str
    # One for each chunk that has names.
    linker_inputs: list[LinkerInput]
    # True if the caller found the names, in which case a pin adds no other.
    spans_are_given: bool


@dataclass(frozen=True)
class RankedDocument(DocumentWithCandidates):
    # For each name, the probability of each of its candidates. The rest is that of NIL.
    probabilities: list[NDArray[np.float32]]
