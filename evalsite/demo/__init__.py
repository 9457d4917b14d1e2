"""Sample data that the project makes itself, with right answers that are known by construction."""
