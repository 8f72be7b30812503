"""What the IRIS tables show about groups and occupations, decided once and stored in `iris.json`."""
