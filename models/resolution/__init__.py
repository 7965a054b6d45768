"""Turns probabilities into links: the link rules, blocks and pins, NIL ids and calibration."""
