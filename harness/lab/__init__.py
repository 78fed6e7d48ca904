"""The tools with which an author measures: comparisons, moments, experiments and tuning."""
