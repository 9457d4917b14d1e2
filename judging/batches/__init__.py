"""Making, finding, changing and deleting batches and their criteria."""
