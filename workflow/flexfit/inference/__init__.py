"""Hierarchical fits by Stan's sampler, held to a convergence standard, and their scores."""
