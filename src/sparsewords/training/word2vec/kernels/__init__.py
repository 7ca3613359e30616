"""The compiled inner loops of training."""
