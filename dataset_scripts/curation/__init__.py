"""Makes a corpus from photos: collect, filter, draft with a model, decide by people, export."""
