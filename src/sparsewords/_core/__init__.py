"""Small things that every other package uses: errors, option checks, progress, the machine and row matrices."""
