"""From a table's columns to a study's rows: what each column means, and the split."""
