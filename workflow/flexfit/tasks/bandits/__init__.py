"""Model-free measures of behaviour, for real and simulated choices alike."""

MEASURES = {
    "accuracy": "Accuracy",
    "win_stay": "Win-stay",
    "lose_shift": "Lose-shift",
    "perseverative_errors": "Perseverative errors",
    "error_rate": "Error rate",
    "errors_before_switch": "Errors before switching",
    "regressive_errors": "Regressive errors",
}
