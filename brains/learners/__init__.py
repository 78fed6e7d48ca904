"""Learners: ways to improve a brain that need games, and no author."""
