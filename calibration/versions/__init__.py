"""Comparing two versions: their difference, the items behind it, and labelling until it is settled."""
