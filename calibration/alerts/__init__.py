"""What is wrong with a judge: finding it, keeping it as an alert, and telling people."""
