"""From bytes to rows with named columns: a reader for each file format."""
