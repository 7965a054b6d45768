"""Describes the commands of whichever newslink is installed, as data."""

import json
import types
import typing
from pathlib import Path
from unittest import mock

import typer.core

from tests.release import stored

RECORDED = Path(__file__).with_name("contract.json")


def recorded():
    return json.loads(RECORDED.read_text(encoding="utf-8"))


def find_command(name):
    """The typer command whose help `name --help` prints."""
    with (
        mock.patch.object(typer.core.TyperCommand, "format_help", autospec=True) as of_command,
        mock.patch.object(typer.core.TyperGroup, "format_help", autospec=True) as of_group,
    ):
        stored.newslink(*name.split(), "--help")
    return (of_command.call_args or of_group.call_args).args[0]


def describe_commands(name=""):
    command = find_command(name)
    if not isinstance(command, typer.core.TyperGroup):
        return {name: describe_flags(command)}
    children = (describe_commands(f"{name} {child}".strip()) for child in command.commands)
    return {name: flags for child in children for name, flags in child.items()}


def describe_flags(command):
    """Options by their names, and arguments by their numbers."""
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    named = {f"argument {number}": each for number, each in enumerate(arguments, 1)}
    named |= {name: each for each in command.params if each not in arguments for name in each.opts}
    return {name: _describe_flag(parameter) for name, parameter in named.items()}


def _describe_flag(parameter):
    kind = parameter.type_descriptor.annotation
    while typing.get_origin(kind) in (list, typing.Union, types.UnionType):
        kind = typing.get_args(kind)[0]
    choices = list(typing.get_args(kind))
    facts = {
        "kind": "str" if choices or kind is Path else kind.__name__,
        "choices": choices or None,
        "default": str(parameter.default)
        if isinstance(parameter.default, Path)
        else parameter.default,
        "required": parameter.required or None,
        "repeatable": parameter.multiple or parameter.nargs == -1 or None,
        "opposite": parameter.secondary_opts or None,
        "min": getattr(parameter, "min", None),
        "max": getattr(parameter, "max", None),
    }
    return {name: fact for name, fact in facts.items() if fact is not None}


def keys_of(value, prefix=""):
    """The dotted keys of a JSON object, each with the type of its value."""
    keys = {}
    for key, item in value.items():
        is_number = type(item) in (int, float)
        keys[prefix + key] = "number" if is_number else type(item).__name__
        if isinstance(item, dict):
            keys |= keys_of(item, f"{prefix}{key}.")
    return keys


def scrape_metrics(port):
    """Each metric's type and labels."""
    import urllib.request

    from prometheus_client.parser import text_string_to_metric_families

    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    return {
        sample.name: [family.type, *sorted(sample.labels)]
        for family in families
        for sample in family.samples
    }
