"""Pure judgements: guardrails, intervals and the gate's test."""
