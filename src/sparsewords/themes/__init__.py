"""Studies of a collection: its themes, how they differ by group and over time, and how its words are used."""
