"""Closer looks that are not stored: runs side by side, reviewers, and lists of items."""
