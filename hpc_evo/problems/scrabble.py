"""Scrabble strings (Moreno et al. 2018): fitness is the number of letters in valid words."""

from typing import Any

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from hpc_evo.evolution import lanes
from hpc_evo.evolution.bits import stack_words, trailing_zeros
from hpc_evo.evolution.jit import inline, kernel, outline
from hpc_evo.problems.definition import Categories, Definition
from hpc_evo.problems.lexicon import (
    KEY_LETTERS,
    MAYBE_LONG_WORD,
    Lexicon,
    build_lexicon,
    has_word,
    locate,
)
from hpc_evo.problems.word_list import BUILT_IN_WORDS, read_words

ALPHABET = "abcdefghijklmnopqrstuvwxyz "
SPACE = 26
WEIGHTS = (9, 2, 2, 4, 12, 2, 3, 2, 9, 1, 1, 4, 2, 6, 8, 2, 1, 6, 4, 6, 4, 2, 2, 1, 2, 1, 22)


_SPAN = 128  # characters whose tokens are looked up together


@inline
def _token_ends(text: NDArray[Any], base: int) -> uint64:
    """A bit for each space among 64 characters, and for the end of the text."""
    ends = lanes.equal(lanes.load(text, base, 64), SPACE)
    if len(text) - base >= 64:
        return ends
    last = uint64(1) << uint64(len(text) - base)
    return ends & (last - uint64(1)) | last


@outline
def _letters_in_long_words(text: NDArray[Any], letters: Any, starts: Any) -> int:
    score, start = 0, 0
    for end in range(len(text) + 1):
        if end == len(text) or text[end] == SPACE:
            if end - start > KEY_LETTERS and has_word(letters, starts, text, start, end - start):
                score += end - start
            start = end + 1
    return score


def letters_in_words(text: NDArray[Any], lexicon: Lexicon) -> int:
    """Reads whole vectors, and so into the padding that follows a genome."""
    keys, places, worths = stack_words(_SPAN), stack_words(_SPAN), stack_words(_SPAN)
    score, start = uint64(0), 0
    for first in range(0, len(text) + 1, _SPAN):
        tokens = 0
        for base in range(first, min(first + _SPAN, len(text) + 1), 64):
            ends = _token_ends(text, base)
            while ends:
                end = base + np.int64(trailing_zeros(ends))
                keys[tokens], places[tokens], worths[tokens] = locate(lexicon, text, start, end)
                ends, tokens, start = ends & (ends - uint64(1)), tokens + 1, end + 1
        # In a loop of their own, the probes' cache misses overlap.
        for token in range(tokens):
            score += worths[token] * uint64(lexicon.keys[places[token]] == keys[token])
    if score < MAYBE_LONG_WORD:
        return np.int64(score)
    long = _letters_in_long_words(text, lexicon.letters, lexicon.starts)
    return np.int64(score % MAYBE_LONG_WORD) + long


_fitness = kernel(letters_in_words)


@outline
def is_word(lexicon: Lexicon, text: NDArray[Any], start: int, end: int) -> bool:
    """For other fitness functions over the same words; it also runs as plain Python."""
    return has_word(lexicon.letters, lexicon.starts, text, start, end - start)


def built_in_scrabble(length: int = 100) -> Definition:
    return scrabble(read_words(BUILT_IN_WORDS, length).words, length)


def scrabble(words: NDArray[np.uint8], length: int) -> Definition:
    return Definition(Categories(length, ALPHABET, WEIGHTS), _fitness, (build_lexicon(words),))
