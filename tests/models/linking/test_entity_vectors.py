import random
from pathlib import Path

import torch

from newslink.models.registry.networks import load_linker
from newslink.models.runtime.device import Runtime
from tests.tiny_models import linker_of


def test_a_full_cache_gives_the_vectors_of_an_empty_one(tiny_options):
    def vectors():
        return load_linker(Path(linker_of(tiny_options)), Runtime.choose("cpu", "fp32")).vectors

    texts = ["", *(f"paris {number}" for number in range(12))]
    expected = dict(zip(texts, vectors()(texts), strict=True))
    small, rng = vectors(), random.Random(0)
    small.capacity = 5
    for _ in range(40):
        asked = rng.choices(texts, k=rng.randint(1, 8))
        wanted = torch.stack([expected[text] for text in asked])
        torch.testing.assert_close(small(asked), wanted, atol=2e-3, rtol=0)
