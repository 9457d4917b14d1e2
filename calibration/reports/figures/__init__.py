"""What a report says about a run: numbers only, worked out from a frame."""
