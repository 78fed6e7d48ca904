"""The bill: prices, entries and budgets."""
