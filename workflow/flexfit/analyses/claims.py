"""How the chance of a false claim is shared out among the kinds of effect that a report states."""

# The shares add up to 5%, so at most one null study in twenty has any claimed effect. They are
# fixed, so that asking for one more analysis does not change the verdicts of another.
RISK = {"parameters": 0.03, "behaviour": 0.01, "correlations": 0.01}
