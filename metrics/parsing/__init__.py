"""Reads what a reply says, in eleven languages, and abstains where a careful reader would."""
