"""Items, images, tables, statistics and errors: what every other layer builds on."""
