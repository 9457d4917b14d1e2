"""A report's figures as sentences and as JSON."""
