"""Running heavy work away from the window: in a worker process, or in a thread."""
