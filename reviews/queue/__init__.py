"""The review queue: who may label, who holds which item, and what is left."""
