"""Finds each name's candidate entities, and their features. It changes no span."""
