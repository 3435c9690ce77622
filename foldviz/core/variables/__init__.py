"""What a column means: how it is encoded, scored, spelt and coloured. One file a kind."""
