"""The Longformer, the ranker and the span heads: candidates in, probabilities out."""
