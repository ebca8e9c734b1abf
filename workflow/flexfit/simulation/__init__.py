"""Simulated participants: tasks for models to play, and populations to draw them from."""
