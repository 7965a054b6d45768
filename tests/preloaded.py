"""What the fork server of tests/crashes.py imports once, so that no job has to."""

import atexit
import gc
import importlib

for name in (
    "newslink.models.annotator",
    "newslink.models.encoders.hub",
    "newslink.models.ranking.linker",
    "newslink.models.ner.recognizer",
    "newslink.models.runtime.device",
    "newslink.pipeline.cli",
    "newslink.pipeline.jobs.files.job",
    "newslink.pipeline.jobs.stream.job",
    "obstore.store",
    "pytest",
    "tests.crashes",
    "transformers.models.auto.modeling_auto",
    "transformers.models.auto.tokenization_auto",
    "transformers.models.bert.modeling_bert",
    "transformers.models.bert.tokenization_bert",
    "transformers.models.longformer.modeling_longformer",
):
    importlib.import_module(name)
# A collection in a child would otherwise visit, and so copy, all of this memory.
gc.freeze()
# Extension modules report frozen objects as leaks when the server exits.
atexit.register(gc.unfreeze)
