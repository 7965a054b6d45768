"""`newslink review`: a sheet of doubts for an analyst, and what the answers change."""
