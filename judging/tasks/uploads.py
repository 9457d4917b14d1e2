"""Tasks that import uploads."""
