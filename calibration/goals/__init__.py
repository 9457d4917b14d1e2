"""Goals: labelling until a bar or a half-width is settled."""
