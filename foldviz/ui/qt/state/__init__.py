"""What the window knows, and how it asks for more."""
