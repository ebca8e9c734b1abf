"""What gives feedback, and what is measured of the choices."""

from flexfit.tasks import bandits

INDICES = {  # of card sorting
    "CC": "Categories completed",
    "TE": "Total errors",
    "PE": "Perseverative errors",
    "NPE": "Non-perseverative errors",
    "FMS": "Failures to maintain set",
}
MEASURES = bandits.MEASURES | INDICES
