"""Hierarchical learning models for reversal-learning cohorts."""

__version__ = "0.1.0"
