"""Differences between groups and conditions, and what may be claimed from them."""
