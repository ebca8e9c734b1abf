"""From the files that a user brings to one validated, tidy cohort."""
