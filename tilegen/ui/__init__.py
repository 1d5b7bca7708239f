"""The N-panel and its properties."""
