"""How this app tells the ones above it that something happened."""

from django.dispatch import Signal

# Carries `criterion_id`. Labels from the queue send nothing, to keep each key press cheap.
labels_imported = Signal()
