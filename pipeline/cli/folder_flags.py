"""The options of the commands that read output folders."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Context, Option

from newslink.pipeline.cli.model_flags import with_model_flags
from newslink.pipeline.cli.option_groups import Command
from newslink.pipeline.store.limits import DEFAULT_MEMORY_MB

__all__ = ["DEFAULT_MEMORY_MB", "KbFlag", "MemoryFlag", "TrustIdsFlag", "with_folder_model_flags"]

KbFlag = Annotated[
    str | None,
    Option("--kb", help="The KB that describes the entities. [default: the folder's own]"),
]
MemoryFlag = Annotated[int, Option(min=100, help="Working memory; the rest spills to disk.")]
TrustIdsFlag = Annotated[
    bool, Option("--trust-ids", help="Go on though the ids look like the numbers of rows.")
]
_ForgetFlag = Annotated[
    bool, Option("--forget-options", help="Take no KB or model options from the folder.")
]


def with_folder_model_flags(
    folder: str, *, of_stored_text: bool = False
) -> Callable[[Command], Command]:
    """The MODEL options, which default to those of the folder in the parameter `folder`.

    `--lang` describes the input, so it is taken only for the text that the folder has stored.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(*, context: Context, forget_options: bool, **arguments: Any) -> Any:
            from newslink.pipeline.store.options import with_stored_options

            sources = {name: context.get_parameter_source(name) for name in context.params}
            given = {
                name for name, source in sources.items() if source and source.name != "DEFAULT"
            }
            if arguments[folder] and not forget_options:
                given |= set() if of_stored_text else {"lang"}
                arguments["model"] = with_stored_options(
                    arguments[folder], arguments["model"], given
                )
            return command(**arguments)

        keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
        added = [
            keyword("context", annotation=Context),
            keyword("forget_options", annotation=_ForgetFlag, default=False),
        ]
        own = inspect.signature(command).parameters.values()
        wrapper.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        return with_model_flags(wrapper)

    return decorate
