"""Hierarchical fits: a pilot, then Stan's sampler, held to a convergence standard."""
