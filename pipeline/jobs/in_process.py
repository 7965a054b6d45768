"""Runs one Beam pipeline in this process again and again, each time on other elements.

To build and translate it anew would take a fifth of a second, for each batch of a stream.
"""

import uuid
from collections.abc import Callable, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

# Adds the steps that follow the source. Two that are equal must add the same.
Steps = Callable[[beam.PCollection], object]

# By a runner's key. DoFns are pickled, so they can reach the elements only by a name.
_waiting: dict[str, Sequence[Any]] = {}


class RepeatingRunner(FnApiRunner):  # type: ignore[misc]
    def __init__(self, options: PipelineOptions) -> None:
        super().__init__()
        self._options, self._key = options, uuid.uuid4().hex
        self._steps: Steps | None = None

    def run_on(self, elements: Sequence[Any], steps: Steps) -> None:
        _waiting[self._key] = elements
        try:
            if steps == self._steps:
                self.run_via_runner_api(self._graph, self._options)
            else:
                self._steps = None
                pipeline = beam.Pipeline(self, self._options)
                steps(pipeline | beam.Impulse() | beam.FlatMap(_handed_over, self._key))
                pipeline.run(test_runner_api=False)
                self._steps = steps
        finally:
            del _waiting[self._key]

    def run_via_runner_api(self, pipeline_proto: Any, options: PipelineOptions) -> Any:
        self._graph = pipeline_proto
        return super().run_via_runner_api(pipeline_proto, options)


def _handed_over(_: bytes, key: str) -> Sequence[Any]:
    return _waiting[key]
