"""What the settings are made from: environment variables, the home folder and logging."""
