"""Pooling cells, assigning them to groups, and finding clones."""
