"""What is done to whole output folders: snapshots, checks, upkeep, compaction and erasure."""
