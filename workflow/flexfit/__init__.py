"""Hierarchical learning models for reversal-learning cohorts."""
