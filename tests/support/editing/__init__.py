"""The random editing test's designer, actions and checks."""
