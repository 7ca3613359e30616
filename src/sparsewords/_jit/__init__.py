"""What every Numba kernel is built with. Importing anything in here imports Numba."""
