"""From expression to log2 ratios against the neutral level."""
