"""Model-free measures of behaviour, for real and simulated choices alike."""

COUNTS = {  # of criterion tasks. All other measures are shares of trials.
    "reversals": "Reversals completed",
    "reversals_per_100": "Reversals per 100 trials",
    "trials_to_criterion": "Trials to first criterion",
}
MEASURES = {
    "accuracy": "Accuracy",
    "win_stay": "Win-stay",
    "lose_shift": "Lose-shift",
    "perseverative_errors": "Perseverative errors",
    "error_rate": "Error rate",
    "errors_before_switch": "Errors before switching",
    "regressive_errors": "Regressive errors",
    **COUNTS,
}
