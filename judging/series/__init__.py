"""Series: which batches belong to one, and what a new batch takes over from the one before."""
