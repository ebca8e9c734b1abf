"""What gives feedback, and what is measured of the choices."""
