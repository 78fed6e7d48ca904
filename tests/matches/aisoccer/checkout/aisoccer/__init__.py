"""A stand-in for an ai-soccer checkout, written from the description of its interface."""
