"""Benchmarks. Each prints Markdown tables for a page under docs/."""
