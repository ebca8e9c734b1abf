"""The Wisconsin Card Sorting Test, and the inner-speech agent of Granato et al. (2021)."""
