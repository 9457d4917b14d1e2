"""Tasks that judge."""
