"""Scrabble strings, with a bonus of two for each letter of a word beyond its fourth."""

from hpc_evo.define import Definition
from hpc_evo.problems.scrabble.problem import SPACE, built_in_scrabble, is_word

plain = built_in_scrabble()


def fitness(text, lexicon):
    score, start = 0, 0
    for end in range(len(text) + 1):
        if end == len(text) or text[end] == SPACE:
            if is_word(lexicon, text, start, end):
                score += end - start + 2 * max(0, end - start - 4)
            start = end + 1
    return score


problem = Definition(plain.genome, fitness, plain.data, settings={"generations": 1000})
