"""`AnnotateEntities`, and the steps that it shares with `run` and `stream`."""

from typing import Any

import apache_beam as beam

from newslink.models.core.options import ModelOptions
from newslink.transforms.batches import BATCH_ARTICLES, ArticleBatch, Batch, Unbatch
from newslink.transforms.inference.steps import STEPS, DeviceStep, DeviceUse
from newslink.transforms.runners import is_local

# Room for the models of both languages.
_DEVICE_STEP_RAM = "4GB"


class AnnotateEntities(beam.PTransform):  # type: ignore[misc]
    """From `Document | Reject` to `AnnotatedDocument | Reject`, one for one.

    Each result keeps its article's timestamp, window and pane.

    Args:
        options: The models and the KB. Paths in it are opened on the workers.
        batch_size: The most articles that go to the models at once. Batches end with a bundle.
        accelerator: Beam's resource hint for the two steps that run a network, such as
            `type:nvidia-l4;count:1;install-nvidia-driver`. Local runners take no hints.
    """

    def __init__(
        self,
        options: ModelOptions | None = None,
        *,
        batch_size: int = BATCH_ARTICLES,
        accelerator: str | None = None,
    ) -> None:
        super().__init__()
        self.options = options or ModelOptions()
        self._batch_size = batch_size
        self._accelerator = accelerator

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        local = is_local(documents.pipeline)
        # Any hint splits the pipeline, which pays only if the device steps get other machines.
        hints = None
        if self._accelerator and not local:
            hints = {"min_ram": _DEVICE_STEP_RAM, "accelerator": self._accelerator}
        use = DeviceUse(exit_on_failure=not local)
        return (
            documents
            | "Batch" >> beam.ParDo(Batch(self._batch_size))
            | AnnotateBatches(self.options, use, device_hints=hints)
            # With a type hint here, Beam would refuse a later step that takes only one of the two.
            | "Unbatch" >> beam.ParDo(Unbatch())
        )


class AnnotateBatches(beam.PTransform):  # type: ignore[misc]
    """From batches of documents to batches of annotated documents."""

    def __init__(
        self,
        options: ModelOptions,
        use: DeviceUse,
        *,
        device_hints: dict[str, str] | None = None,
    ) -> None:
        super().__init__()
        self._options = options
        self._use = use
        self._device_hints = device_hints

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        for step in STEPS:
            if issubclass(step, DeviceStep):
                transform = beam.ParDo(step(self._options, self._use))
                if self._device_hints:
                    transform = transform.with_resource_hints(**self._device_hints)
            else:
                transform = beam.ParDo(step(self._options))
            # Beam finds `BatchCoder` by the plain class, and not by `ArticleBatch[Document]`.
            transform = transform.with_input_types(Any).with_output_types(ArticleBatch)
            batches = batches | step.__name__ >> transform
        return batches
