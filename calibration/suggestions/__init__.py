"""A writer model proposes prompts for a judge, and each is tried: see docs/suggestions.md."""
