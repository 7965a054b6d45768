"""A base encoder's tokenizer and shape, kept in the package. Imports no torch.

A fully tuned model holds all its layers, so with a bundle it needs nothing from Hugging Face.
"""

import functools
from pathlib import Path

import pyarrow as pa
import tokenizers

from newslink.models.core.errors import UserError
from newslink.models.core.settings import Settings
from newslink.models.text.tokenizer import Tokenizer

SHAPE = "shape.json"
TOKENIZER = "tokenizer.json.zst"
EMBEDDINGS = "embeddings.safetensors.zst"


class EncoderShape(Settings):
    layers: int
    heads: int
    feed_forward_width: int
    norm_epsilon: float


class BundleShape(EncoderShape):
    cls_id: int
    sep_id: int
    pad_id: int
    unknown_id: int


def bundle_folder(name: str) -> Path:
    folder = Path(__file__).parents[1] / "data" / name
    if not (folder / SHAPE).is_file():
        raise UserError(f"the package has no bundled encoder {name!r}")
    return folder


def bundle_shape(name: str) -> BundleShape:
    return BundleShape.model_validate_json((bundle_folder(name) / SHAPE).read_bytes())


@functools.cache
def bundled_tokenizer(name: str) -> Tokenizer:
    shape = bundle_shape(name)
    with pa.input_stream(bundle_folder(name) / TOKENIZER) as file:
        backend = tokenizers.Tokenizer.from_buffer(file.read())
    return Tokenizer(backend, shape.cls_id, shape.sep_id, shape.pad_id, shape.unknown_id)
