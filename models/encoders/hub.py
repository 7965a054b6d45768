"""Loads pretrained encoders and tokenizers from Hugging Face, or from a folder."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import transformers
from transformers.utils.hub import cached_file

from newslink.models.core.errors import UserError
from newslink.models.encoders.config import EncoderConfig
from newslink.models.encoders.pruning import PrunedVocabulary, pruned_vocabulary
from newslink.models.text.tokenizer import Tokenizer

_quiet_lock = threading.Lock()


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Silences transformers for a while, since it reports each layer that we leave unused."""
    logging = transformers.logging
    with _quiet_lock:
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()
        hook = logging.set_tqdm_hook(lambda _, args, options: logging.EmptyTqdm(*args, **options))
        try:
            yield
        finally:
            logging.set_tqdm_hook(hook)
            logging.set_verbosity(verbosity)


@_quietly()
def _load(load: Callable[..., Any], config: EncoderConfig, /, **options: Any) -> Any:
    """Tries the cache first, so that a model that has been fetched needs no network."""
    options |= {"revision": config.revision, "trust_remote_code": False}
    try:
        return load(config.name, local_files_only=True, **options)
    except (OSError, ValueError) as error:
        if Path(config.name).is_dir():
            raise UserError(
                f"cannot load the encoder in {config.name}: {_first_line(error)}"
            ) from error
    try:
        return load(config.name, **options)
    except (OSError, ValueError) as error:
        raise UserError(
            f"the encoder {config.name} is not cached and could not be fetched from Hugging Face."
            " Run `newslink download` with the same model options on a machine with a network,"
            f" and copy its HF_HOME folder here. Cause: {_first_line(error)}"
        ) from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def load_pretrained(config: EncoderConfig) -> "transformers.PreTrainedModel":
    """The encoder's first layers, in fp32. Only safetensors are read, never a pickle."""
    architecture = _load(transformers.AutoConfig.from_pretrained, config)
    if config.layers:
        architecture.num_hidden_layers = min(config.layers, architecture.num_hidden_layers)
        if isinstance(windows := getattr(architecture, "attention_window", None), list):
            architecture.attention_window = windows[: config.layers]
    load = transformers.AutoModel.from_pretrained
    model = _load(load, config, config=architecture, use_safetensors=True, dtype="float32")
    if not config.pieces_by_script:
        return model
    embeddings = model.get_input_embeddings()
    embeddings.weight.data = embeddings.weight.data[_pruned(config).original_ids]
    embeddings.num_embeddings = model.config.vocab_size = len(embeddings.weight)
    # The other weights are views of the whole file, and would keep it mapped.
    for weight in model.parameters():
        if weight is not embeddings.weight:
            weight.data = weight.data.clone()
    return model


def _pruned(config: EncoderConfig) -> PrunedVocabulary:
    path = _load(functools.partial(cached_file, filename="tokenizer.json"), config)
    return pruned_vocabulary(Path(path), config.pieces_by_script)


def _whole_tokenizer(loader: Any, name: str, **options: Any) -> Any:
    """Refuses a folder with no vocabulary, where transformers would make every word unknown."""
    tokenizer = loader.from_pretrained(name, **options)
    if len(tokenizer) <= len(tokenizer.added_tokens_decoder):
        raise OSError("its tokenizer's vocabulary is missing")
    return tokenizer


# Cached, since chunking and linking share one, and a multilingual one takes hundreds of MB.
@functools.lru_cache(maxsize=4)
def load_tokenizer(config: EncoderConfig) -> Tokenizer:
    if config.pieces_by_script:
        return _pruned(config).tokenizer
    architecture = _load(transformers.AutoConfig.from_pretrained, config)
    # Chinese ALBERTs declare ALBERT's SentencePiece tokenizer but are published with BERT's.
    named = getattr(architecture, "tokenizer_class", None)
    chinese_albert = architecture.model_type == "albert" and architecture.vocab_size == 21128
    loader = transformers.BertTokenizer if chinese_albert and not named else None
    tokenizer = _load(
        functools.partial(_whole_tokenizer, loader or transformers.AutoTokenizer), config
    )
    return Tokenizer(
        tokenizer.backend_tokenizer,
        cls_id=tokenizer.cls_token_id,
        sep_id=tokenizer.sep_token_id,
        pad_id=tokenizer.pad_token_id,
        unknown_id=tokenizer.unk_token_id,
    )
