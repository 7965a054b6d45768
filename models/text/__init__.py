"""Words, names, languages and windows of text."""
