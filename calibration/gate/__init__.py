"""The release decision, made here or asked of another Evalsite."""
