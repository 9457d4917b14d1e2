"""From a run and its labels to its figures."""
