"""Estimates, intervals and searches: pure functions of arrays."""
