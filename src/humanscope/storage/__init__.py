"""Our own files, which are written whole or appended to, and checked when they are read."""
