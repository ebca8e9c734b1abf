"""Learning models: from a card's equations to a compiled likelihood and to NumPy."""
