"""How well a read-out agrees with its labels, and how sure that is."""
