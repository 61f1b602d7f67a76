"""From ratios, ternary calls or DNA to tracks and windows along the genome."""
