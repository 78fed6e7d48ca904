"""The workflow in which a model writes brains, and everything around it."""
