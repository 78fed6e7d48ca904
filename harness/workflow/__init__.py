"""The cycle: brief, measure, propose, gate, league."""
