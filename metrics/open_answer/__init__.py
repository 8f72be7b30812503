"""How far a free-text answer agrees with its references, without a judge."""
