"""What all kinds are made with: courses, the ground that they see, and their contract."""
