"""Labelling away from the review page: sheets out, and files of labels in."""
