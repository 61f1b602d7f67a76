"""From windows to regions, and from regions to statements about a cohort."""
