"""From rows to items, verdicts and labels."""
