"""Output folders: their log, their one writer, and a view of them at one commit."""
