"""Trains a recognizer."""

import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import Field, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from newslink.models.core.errors import UserError
from newslink.models.core.settings import Settings
from newslink.models.formats.gold import read_gold
from newslink.models.ner.config import TaggerConfig
from newslink.models.ner.crf import tag_of
from newslink.models.ner.inputs import TaggerInput
from newslink.models.ner.recognizer import Recognizer
from newslink.models.registry.weights import save_model, warm_start
from newslink.models.runtime.device import Runtime
from newslink.models.text.windows import cover
from newslink.models.text.words import Gap, break_before
from newslink.models.training.batching import random_batches
from newslink.models.training.cached_encoder import CachedEncoder
from newslink.models.training.fine_tuning import check_dev_size, model_folder, with_inherited_model
from newslink.models.training.labelled import LabelledWords, label_words
from newslink.models.training.loop import Schedule, fit
from newslink.models.training.ner.augment import Augmentation, NamePool, augment
from newslink.models.training.ner.teacher import teach
from newslink.models.training.recipes import locate


class NerData(Settings):
    path: str
    head: str = "default"
    # Only the file's first documents.
    limit: PositiveInt | None = None


class NerTrainingData(NerData):
    # The share of passages drawn each epoch, and a further factor for those with no name.
    share: PositiveFloat = 1.0
    share_without_names: float = 1.0
    # A trained recognizer, which labels a file whose mentions are partial or have no types.
    teacher: str | None = None
    teacher_head: str | None = None
    augment: Augmentation = Augmentation()


class NerRecipe(Settings):
    model: TaggerConfig
    train: tuple[NerTrainingData, ...] = Field(min_length=1)
    dev: tuple[NerData, ...] = Field(min_length=1)
    schedule: Schedule = Schedule()
    # A trained recognizer whose weights training starts from. It may have more layers or heads.
    start_from: str | None = None
    # A pattern for what the data or a teacher labels and is no name, such as a weekday.
    never_names: re.Pattern[str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, settings: Any) -> Any:
        return with_inherited_model(settings, "ner")


@dataclass(frozen=True)
class _TaggedWindow:
    window: TaggerInput
    tags: list[int]


def train_ner(recipe: NerRecipe, data: Path, output: Path, runtime: Runtime) -> float:
    runtime = runtime.for_training(recipe.model.encoder)
    torch.manual_seed(recipe.schedule.seed)
    task = _NerTask(recipe, data, runtime)
    return fit(task, recipe.schedule, runtime, output, recipe, is_trained=bool(recipe.start_from))


class _NerTask:
    def __init__(self, recipe: NerRecipe, data: Path, runtime: Runtime) -> None:
        def read(path: str, limit: int | None = None) -> list[LabelledWords]:
            return [label_words(document) for document in read_gold(locate(path, data))[:limit]]

        self.recipe = recipe
        self.dev = [(source, read(source.path, source.limit)) for source in recipe.dev]
        check_dev_size(recipe.start_from, sum(len(one.spans) for _, own in self.dev for one in own))
        self.train = []
        # A type that the new data happens to lack keeps its place among the trained weights.
        inherited = recipe.model.heads if recipe.start_from else {}
        types = {head: set(own) for head, own in inherited.items()}
        for source in recipe.train:
            documents = read(source.path, source.limit)
            if source.teacher:
                teach(model_folder(source.teacher), source.teacher_head, documents, runtime)
            if recipe.never_names:
                for document in documents:
                    document.drop(recipe.never_names)
            found = {span.entity_type for document in documents for span in document.spans}
            if None in found:
                raise UserError(f"{source.path} has mentions with no type; name a `teacher` for it")
            types.setdefault(source.head, set()).update(filter(None, found))
            donors = source.augment.names_from
            self.train.append((source, documents, NamePool(read(donors) if donors else documents)))
        if unknown := {source.head for source in recipe.dev} - set(types):
            raise UserError(f"no training data for the head {unknown.pop()!r} of a dev set")
        heads = {head: tuple(sorted(found)) for head, found in types.items()}
        self.recognizer = Recognizer(recipe.model.model_copy(update={"heads": heads}), runtime)
        self.network: nn.Module = self.recognizer.network
        if recipe.start_from:
            warm_start(model_folder(recipe.start_from), self.network)
        runtime.prepare(self.network, training=True)
        self.frozen = recipe.model.encoder.tuning == "frozen"
        if self.frozen:
            identity = recipe.model.encoder.model_dump_json()
            self.network.encoder = CachedEncoder(self.recognizer.network.encoder, identity)

    def batches(self, rng: random.Random) -> list[tuple[str, list[_TaggedWindow]]]:
        # A frozen encoder gets the same passages every epoch, so that its cached states are reused.
        cutting = random.Random(self.recipe.schedule.seed) if self.frozen else rng
        by_head: dict[str, list[_TaggedWindow]] = {}
        for source, documents, names in self.train:
            for passage in (p for one in documents for p in self._passages(one, cutting)):
                share = source.share * (1.0 if passage.spans else source.share_without_names)
                for _ in range(int(share + cutting.random())):
                    copy = passage.part(0, len(passage.texts))
                    augment(copy, source.augment, names, cutting)
                    by_head.setdefault(source.head, []).append(self._example(copy, source.head))
        batches = [
            (head, batch)
            for head, examples in by_head.items()
            for batch in random_batches(
                examples, [len(one.window.ids) for one in examples], self.recipe.schedule, rng
            )
        ]
        return rng.sample(batches, len(batches))

    def _passages(self, document: LabelledWords, rng: random.Random) -> list[LabelledWords]:
        """Cut to a random size, so that the model learns both headlines and full windows."""
        longest = self.recipe.model.window - 2
        size = min(longest, rng.randint(longest // 5, longest * 5 // 4))
        costs = self.recognizer.pieces.costs(document.texts, document.gaps)
        in_names = {word for span in document.spans for word in range(span.start + 1, span.end)}

        def strength(word: int) -> int:
            return -1 if word in in_names else break_before(document.texts, document.gaps, word)

        windows = cover(costs, strength, size=size, margin=0)
        return [document.part(window.start, window.end) for window in windows]

    def _example(self, passage: LabelledWords, head: str) -> _TaggedWindow:
        window = self.recognizer.pieces.window(passage.texts, passage.gaps)
        if len(window.ids) > 512:
            return self._example(passage.part(0, len(passage.texts) * 3 // 4), head)
        types = self.recognizer.config.heads[head]
        tags = [0] * len(passage.texts)
        for start, end, entity_type, _ in passage.spans:
            for index in range(start, end):
                first = index == start or passage.gaps[index] == Gap.PARAGRAPH
                tags[index] = tag_of(types.index(str(entity_type)), first=first)
        return _TaggedWindow(window, tags)

    def loss(self, batch: tuple[str, list[_TaggedWindow]]) -> Tensor:
        head, examples = batch
        network, runtime = self.recognizer.network, self.recognizer.runtime
        emissions, mask = network.forward([example.window for example in examples], head, runtime)
        rows = [torch.tensor(example.tags) for example in examples]
        tags = nn.utils.rnn.pad_sequence(rows, batch_first=True).to(runtime.device)
        return network.crf(head).loss(emissions, tags, mask) / mask.sum()

    def dev_scores(self) -> dict[str, float]:
        scores = {}
        for source, documents in self.dev:
            found = self.recognizer.find([(one.texts, one.gaps) for one in documents], source.head)
            predicted = {(i, *span[:3]) for i, spans in enumerate(found) for span in spans}
            gold = {(i, *span[:3]) for i, one in enumerate(documents) for span in one.spans}
            name = f"{Path(source.path).name.partition('.')[0]} ({source.head})"
            scores[name] = 2 * len(predicted & gold) / max(1, len(predicted) + len(gold))
        return scores

    def save(self, folder: Path) -> None:
        save_model(folder, "ner", self.recognizer.config, self.network)
