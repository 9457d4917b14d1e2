"""Reading what a judge replied."""
