"""Training for the recognizer and the linker."""
