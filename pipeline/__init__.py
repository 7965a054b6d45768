"""Jobs and the command line: plans work, starts Beam and reports."""
