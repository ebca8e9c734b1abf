"""Leave-one-participant-out scores, and the weights that they give the models."""
