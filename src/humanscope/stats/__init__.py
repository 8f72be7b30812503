"""Statistics on arrays alone."""
