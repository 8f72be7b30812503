"""How well predicted boxes cover the reference boxes."""
