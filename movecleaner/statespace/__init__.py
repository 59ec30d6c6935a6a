"""State-space models of movement. They know numbers only, and no geometry."""
