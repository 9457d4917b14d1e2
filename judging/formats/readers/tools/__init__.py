"""Other tools' files as rows with the usual columns, and the verdicts and labels that each row holds."""
