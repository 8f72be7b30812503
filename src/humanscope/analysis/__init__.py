"""From replies to a table of results, and from that to scores, gaps, findings, comparisons and gates."""
