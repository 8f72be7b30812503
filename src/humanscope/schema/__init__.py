"""The records that are stored or printed: items, replies, measures, scores, gaps, findings and manifests."""
