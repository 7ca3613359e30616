"""Word vectors from a sentence encoder. Only this package needs the extra [encoders]."""
