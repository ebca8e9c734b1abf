"""What a fitted model expects: one step ahead, playing freely, and trial by trial."""
