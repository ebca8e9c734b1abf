"""Checks by simulation: recovery, calibration, the priors' part, and power."""
