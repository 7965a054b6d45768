"""Writes the report."""

import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

from newslink.models.core import files as storage
from newslink.models.core.buckets import BucketError
from newslink.models.core.errors import UserError
from newslink.pipeline.graph.knowledge import follow_replaced_ids, open_kb
from newslink.pipeline.graph.report.figures import LONGEST_NAME, gather_figures
from newslink.pipeline.graph.report.places import gather_places
from newslink.pipeline.graph.report.samples import gather_samples
from newslink.pipeline.graph.report.trends import gather_trends
from newslink.pipeline.store.identity import check_identity
from newslink.pipeline.store.limits import DEFAULT_MEMORY_MB
from newslink.pipeline.store.scratch import scratch_folder
from newslink.pipeline.store.snapshot import check_paths, open_snapshot

_WEB_URL = re.compile(r"https?://\S{1,2000}", re.IGNORECASE)

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "data"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["number"] = "{:,}".format
_TEMPLATES.filters["short"] = lambda text: (
    f"{text[:LONGEST_NAME]}…" if len(text or "") > LONGEST_NAME else text or ""
)
_TEMPLATES.tests["web_url"] = lambda url: bool(_WEB_URL.fullmatch(url or ""))


def write_report(
    locations: Sequence[str | Path],
    destination: str | Path,
    *,
    samples: int,
    entities: Sequence[str] = (),
    kb: str | None = None,
    trust_ids: bool = False,
    memory_mb: int = DEFAULT_MEMORY_MB,
) -> None:
    folders, output = check_paths(locations, destination)
    try:
        with (
            scratch_folder(output.parent, ".newslink-report-") as scratch,
            open_snapshot(folders, scratch, memory_mb) as snapshot,
            open_kb(snapshot, kb) as opened,
        ):
            if not trust_ids:
                check_identity(snapshot)
            follow_replaced_ids(snapshot, opened)
            page = _TEMPLATES.get_template("report.html.jinja").render(
                folders=[folder.name for folder in folders],
                **gather_figures(snapshot, opened),
                **gather_trends(snapshot, opened, scratch),
                places=gather_places(snapshot, opened),
                **gather_samples(snapshot, opened, samples, entities),
                has_kb=opened is not None,
            )
        storage.write(output, page.encode(), durable=False)
    except BucketError:
        raise
    except OSError as error:
        raise UserError(f"cannot write {output}: {error.strerror}") from None
