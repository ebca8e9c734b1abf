"""The config file: one pydantic model gives the defaults, the checks and the reference."""
