"""What a user would otherwise run: plain NER by sentence, and then a stock Longformer.

Takes a JSON Lines file of articles and prints its timings as JSON.
"""

import json
import re
import sys
import time
from pathlib import Path
from typing import Any

NER_MODEL = "dslim/bert-base-NER"
SENTENCE_END = re.compile(r"\n+|(?<=[。！？])|(?<=[a-z]{3}[.!?]) (?=[A-Z])")


def blank_tagger() -> Any:
    """The baseline's shape with random weights, which cost the same and need no network."""
    import transformers

    from newslink.models.encoders.bundle import bundled_tokenizer

    config = transformers.BertConfig(id2label={0: "O", 1: "B-PER"})
    model = transformers.BertForTokenClassification(config)
    model.classifier.bias.data[0] = 100  # Names at random would slow the pipeline's last step.
    tokenizer = transformers.BertTokenizer(vocab=bundled_tokenizer("minilm").backend.get_vocab())
    tokenizer.model_max_length = config.max_position_embeddings
    return {"model": model, "tokenizer": tokenizer}


def main(articles: Path, with_longformer: bool, is_blank: bool) -> None:
    began = time.perf_counter()
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = blank_tagger() if is_blank else {"model": NER_MODEL}
    tagger = transformers.pipeline("token-classification", **model, aggregation_strategy="simple")
    on_gpu = tagger.device.type == "cuda"
    tagger.model.to(torch.bfloat16 if on_gpu else torch.float32)
    longformer = None
    if with_longformer:
        # Random weights cost the same as trained ones.
        config = transformers.LongformerConfig(num_hidden_layers=10, max_position_embeddings=4098)
        longformer = transformers.LongformerModel(config).eval().to(tagger.device)
    texts = [json.loads(line)["text"] for line in articles.read_text("utf-8").splitlines()]
    tagger("Warm up in Paris.")
    ready = time.perf_counter()

    sentences = sorted(
        (s for text in texts for s in SENTENCE_END.split(text) if s.strip()), key=len
    )
    tagger(sentences, batch_size=256 if on_gpu else 16)
    if longformer is not None:
        for text in texts:
            encoded = tagger.tokenizer(text, truncation=True, max_length=4096, return_tensors="pt")
            ids = encoded["input_ids"].to(tagger.device)
            first = (torch.arange(ids.shape[1]) == 0).to(ids)[None]
            with torch.inference_mode():
                longformer(ids, global_attention_mask=first).last_hidden_state.cpu()
    print(json.dumps({"start_up": ready - began, "work": time.perf_counter() - ready}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--longformer" in sys.argv, "--blank" in sys.argv)
