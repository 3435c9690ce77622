"""Values as people write them, such as 3pm or $12, and the numbers that they stand for."""
