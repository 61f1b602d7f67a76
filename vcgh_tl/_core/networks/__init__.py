"""Mutual information between genes, its networks, and their enrichment on chromosomes."""
