"""Named sets of criteria: keeping them, their files, and applying one to a batch."""
