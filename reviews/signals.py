"""How this app tells the ones above it that something happened."""

from django.dispatch import Signal

# Carries `criterion_id`.
labels_imported = Signal()

# Carries `criterion_id`. Labels from the review page send only this, and only now and then while there is a goal.
goal_due = Signal()

# Carries `comparison_id`. Its queue has got both labels of a prompt, or lost one.
comparison_due = Signal()
