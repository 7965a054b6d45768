"""The KB and the models that a command takes from an output folder, where it is given none."""

import dataclasses
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from newslink.models.core import files
from newslink.models.core.buckets import is_bucket
from newslink.models.core.errors import UserError
from newslink.models.core.options import ModelOptions
from newslink.models.kb.locations import SHIPPED_KBS, STARTER, WORLD
from newslink.models.kb.shipped import is_starter, is_world
from newslink.transforms.store.history import StoredOptions
from newslink.transforms.store.log import CommitLog
from newslink.transforms.store.parts import in_table, list_parts, read_parts
from newslink.transforms.store.state import check_output_folder, is_output_folder

# Folders of formats 1 and 2 have only the version of their KB. These are the ones shipped then.
_RELEASED_KBS = {
    "65de9df467bc5b07": STARTER,
    "0b72a6e9dae51641": STARTER,
    "d73062d30002b7bc": WORLD,
}


def with_stored_options(location: str, model: ModelOptions, given: Collection[str]) -> ModelOptions:
    """`given` names the fields that the user has set. A given `preset` drops the stored models."""
    folder = files.folder_path(location)
    if not is_output_folder(folder):
        return model
    stored = CommitLog(check_output_folder(location)).read().state().options
    if stored is None:
        return model if "kb" in given else dataclasses.replace(model, kb=_kb_of_rows(folder))
    taken: dict[str, Any] = {name: value for name, value in stored if name not in given}
    for name, flag in (("ner_models", "--ner-model"), ("link_models", "--link-model")):
        own = dict(getattr(model, name))
        kept = {
            lang: path
            for lang, path in getattr(stored, name)
            if lang not in own and "preset" not in given
        }
        for path in kept.values():
            _check_present(folder, "model", path, flag)
        taken[name] = tuple({**kept, **own}.items())
    if "kb" in taken:
        _check_present(folder, "KB", stored.kb, "--kb")
        taken["kb"] = None if stored.kb == WORLD else stored.kb
    return dataclasses.replace(model, **taken)


def kb_of_folders(folders: Sequence[tuple[files.Place, StoredOptions | None]]) -> str | None:
    """The one that describes their entities. None if an earlier release used a KB of the user's."""
    kbs = {}
    for folder, stored in folders:
        if stored:
            _check_present(folder, "KB", stored.kb, "--kb")
            kbs[stored.kb] = folder
    own = [kb for kb in kbs if kb not in SHIPPED_KBS]
    if len(own) > 1:
        raise UserError(
            f"{kbs[own[0]]} was made with the KB {own[0]}, and {kbs[own[1]]} with {own[1]}; "
            "name one with --kb"
        )
    # `world` holds all of `starter`.
    return own[0] if own else WORLD if WORLD in kbs else next(iter(kbs), None)


def shipped_kb(version: str | None) -> str | None:
    if version is None or version in _RELEASED_KBS:
        return _RELEASED_KBS.get(version or "")
    return STARTER if is_starter(version) else WORLD if is_world(version) else None


def _kb_of_rows(folder: files.Place) -> str | None:
    for part in reversed(in_table(list_parts(folder), "documents")):
        if rows := list(read_parts(folder, [part], ["kb_version"])):
            if kb := shipped_kb(rows[-1][0][-1].as_py()):
                return None if kb == WORLD else kb
            raise UserError(
                f"{folder} was made with a KB of your own, and does not know where that is; "
                "name it with --kb, this once"
            )
    return None


def _check_present(folder: files.Place, kind: str, name: str, flag: str) -> None:
    is_path = Path(name).is_absolute() and not is_bucket(name)
    if is_path and not any(Path(each).exists() for each in (name, name.rpartition("#")[0] or name)):
        raise UserError(
            f"{folder} was made with the {kind} {name}, which is gone; "
            f"restore it, or name another with {flag}"
        )
