"""The loop that `run` and `stream` share: plan a batch, run Beam, commit."""
