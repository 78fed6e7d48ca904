"""The author's turn, served to a coding agent over the Model Context Protocol."""
