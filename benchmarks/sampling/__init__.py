"""flexfit against hBayesDM's Stan programs and NumPyro. docs/performance.md gives the method."""
