"""Tables become files: the formats, the hand-back, and safe replacement."""
