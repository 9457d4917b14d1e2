"""Numbers as text and as charts."""
