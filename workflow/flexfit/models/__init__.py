"""Learning models: their cards, their compiled Stan programs, and running them forward."""
