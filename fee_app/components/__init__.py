"""Browser components: each a Python class beside its JavaScript."""
