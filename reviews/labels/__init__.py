"""Votes, and the gold label that follows from them."""
