"""Generate, Update and Regenerate in the scene, each as one action."""
