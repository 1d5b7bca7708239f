"""The N-panel, its properties, and the timer that keeps it current."""
