"""The compiled parts of a training step. Each costs the rows that the batch touches."""
