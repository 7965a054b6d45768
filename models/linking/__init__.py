"""The linker: candidates from the KB, ranked with a Longformer's view of the article."""
