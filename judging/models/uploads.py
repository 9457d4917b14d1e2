"""Files on their way to becoming batches."""
