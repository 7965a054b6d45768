"""`ReadArticles`."""

import itertools
import os
from collections.abc import Iterator, Sequence

import apache_beam as beam

from newslink.models.core.errors import UserError
from newslink.models.core.records import Document, Reject
from newslink.transforms.batches import Unbatch
from newslink.transforms.runners import is_local
from newslink.transforms.sources.files.columns import check_columns
from newslink.transforms.sources.files.listing import InputFile, find_files
from newslink.transforms.sources.files.own_output import without_own_output
from newslink.transforms.sources.files.readers import open_reader
from newslink.transforms.sources.files.units import END, FileUnit
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.sources.read import Read, Task
from newslink.transforms.sources.units import SourceRange

Location = str | os.PathLike[str]


class ReadArticles(beam.PTransform):  # type: ignore[misc]
    """Reads Parquet, JSON Lines and CSV, and gives a `Document` or a `Reject` for each record.

    The files are listed, and their columns checked, when the pipeline is built. Workers then read
    them: a Parquet file by row groups, and any other file whole. A damaged file fails the job.

    Args:
        inputs: Files, folders or globs, on any of Beam's file systems.
        options: Which columns hold the parts of an article. By default they are found by name.
    """

    def __init__(
        self, inputs: Location | Sequence[Location], options: InputOptions | None = None
    ) -> None:
        super().__init__()
        several = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        self._inputs = [os.fspath(location) for location in several]
        self._options = options or InputOptions()

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        found = [
            file for file in without_own_output(find_files(self._inputs), self._inputs) if file.size
        ]
        if unseen := check_columns(found, self._options, every_file=True):
            raise UserError(unseen[0])
        spread = not is_local(begin.pipeline)
        tasks = (
            begin
            | "Files" >> beam.Create(found, reshuffle=spread).with_output_types(InputFile)
            | "Split" >> beam.FlatMap(_tasks, self._options)
        )
        if spread:
            tasks = tasks | "SpreadRowGroups" >> beam.Reshuffle()
        articles = (
            tasks
            | "Read" >> beam.ParDo(Read())
            | "Unbatch" >> beam.ParDo(Unbatch()).with_output_types(Document | Reject)
        )
        # Otherwise one worker would annotate the whole of a large file or row group.
        return articles | "SpreadArticles" >> beam.Reshuffle() if spread else articles


def _tasks(file: InputFile, options: InputOptions) -> Iterator[Task]:
    with open_reader(file, options) as reader:
        groups = reader.row_groups()
    edges = [0, END] if groups is None else [0, *itertools.accumulate(g.rows for g in groups)]
    for start, stop in itertools.pairwise(edges):
        yield Task([FileUnit(SourceRange(file.path, start, stop), file, options)])
