"""Streams: series whose rows arrive over time, and in which each day or week is a batch."""
