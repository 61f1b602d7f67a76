"""Gene positions from the user's annotation."""

from ._identifiers import GeneIndex


def read_annotation(annotation: object) -> tuple[GeneIndex, str]:
    """The genes of an annotation, and its evident genome or ""."""
    raise NotImplementedError
