"""Our tasks and models inside lighteval."""
