"""Classical statistics on participants' measures: descriptions, mixed models and correlations."""

# A summary of fewer people than this would give one person's value away.
FEWEST_PEOPLE = 3
