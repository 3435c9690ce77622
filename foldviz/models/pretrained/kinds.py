"""The kinds of transformer, by what they answer."""

SENTENCE = "sentence encoder"  # the embedding that encode() gives
ENCODER = "encoder"  # the mean of its last states
CLASSIFIER = "classifier"  # class logits
CAUSAL = "language model"  # the next token's logits
