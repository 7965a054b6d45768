"""The job that builds a KB from Wikidata and Wikipedia dumps."""
