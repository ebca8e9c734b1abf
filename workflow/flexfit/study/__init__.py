"""A study: the config and cohort together, and the tables that its fits give."""
