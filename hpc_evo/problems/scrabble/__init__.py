"""Scrabble strings, and the word lists that score them."""
