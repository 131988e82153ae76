"""Learning maps from a harvest, in torch."""
