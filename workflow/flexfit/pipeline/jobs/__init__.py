"""The rules' functions, one each. A job is redone when it, or code that it imports, changes."""
