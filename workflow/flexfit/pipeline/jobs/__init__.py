"""The scripts of the rules, one each. A job is redone when it, or code that it imports, changes."""
