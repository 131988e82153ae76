"""Random streams, selection, variation and generation loops. Numba only; no result files."""
