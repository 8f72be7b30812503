"""The page and the sheets on which people decide on drafts and rate responses."""
