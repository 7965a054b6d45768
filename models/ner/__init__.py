"""The recognizer: encoder, BiGRU, multi-head attention and CRF."""
