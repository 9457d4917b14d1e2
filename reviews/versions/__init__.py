"""Labels across versions: carrying them over, and the sample and queue of two versions' changed answers."""
