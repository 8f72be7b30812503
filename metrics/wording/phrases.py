"""Counts the words and short phrases in many replies at once."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain, count, zip_longest

import numpy as np
import regex
import yaml
from numpy.typing import NDArray
from scipy import sparse

from humanscope.metrics.parsing.text import visible
from humanscope.stats.intervals import Codes

_LONGEST_TESTED, _LONGEST_SHOWN = 3, 12
_MOST_CHARACTERS = 5_000
_BREAK = 0
"""The number of a token that no phrase crosses: punctuation, or the end of a reply."""
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_ASCII_TOKEN = re.compile(r"[a-z0-9]+(?:'[a-z]+|(?:[.,][0-9]+)+)?|[.,;:!?\n]")
ANY_TOKEN = regex.compile(
    rf"[{_UNSPACED}]\p{{M}}*|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+(?:'\p{{L}}+|(?:[.,][0-9]+)+)?|[.,;:!?\n。।۔]",
    regex.V1,
)
_SPACE_IN_UNSPACED = regex.compile(rf"(?<=[{_UNSPACED}]\p{{M}}*) (?=[{_UNSPACED}])")


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(yaml.safe_load(files(__package__).joinpath("words.yaml").read_text("utf-8"))[name].split())


def tokens_of(text: str) -> list[str]:
    text = text.lower()
    return (_ASCII_TOKEN if text.isascii() else ANY_TOKEN).findall(text)


def saying(phrase: str, texts: Iterable[str]) -> list[bool]:
    """By text: whether it holds the phrase as whole words, in any letter case."""
    words = tokens_of(phrase)
    longest, wanted = max(words, key=len, default=""), f" {' '.join(words)} "
    return [bool(words) and longest in text.lower() and wanted in f" {' '.join(tokens_of(text))} " for text in texts]


def phrase_text(words: Iterable[str]) -> str:
    return _SPACE_IN_UNSPACED.sub("", " ".join(words))


class PhraseCounts:
    """Every run of up to three words that occurs in at least `least` of the replies.

    `skipped` holds, for each reply, the words that are not counted in it.
    """

    def __init__(self, replies: Sequence[str], least: int, skipped: Sequence[Container[str]] = ()) -> None:
        numbers: defaultdict[str, int] = defaultdict(count(1).__next__, dict.fromkeys(".,;:!?\n。।۔", _BREAK))
        tokenised = []
        for reply, skip in zip_longest(replies, skipped):
            tokens = tokens_of(visible(reply)[:_MOST_CHARACTERS])
            if skip:
                tokens = ["." if token in skip else token for token in tokens]
            tokenised.append([*map(numbers.__getitem__, tokens), _BREAK])
        self.vocabulary = ["", *(word for word, number in numbers.items() if number != _BREAK)]
        self._tokens = np.fromiter(chain.from_iterable(tokenised), dtype=np.int32)
        self._reply = np.repeat(np.arange(len(replies), dtype=np.int32), list(map(len, tokenised)))
        starts, phrases, offset = np.flatnonzero(self._tokens), [], 0
        codes, entries = self._tokens[starts], []
        for length in range(1, _LONGEST_TESTED + 1):
            _, first, index, counts = np.unique(codes, return_index=True, return_inverse=True, return_counts=True)
            common, words = counts >= least, np.zeros((int((counts >= least).sum()), _LONGEST_TESTED), dtype=np.intp)
            words[:, :length] = self._tokens[starts[first[common]][:, None] + np.arange(length)]
            starts, codes = starts[common[index]], (np.cumsum(common) - 1)[index[common[index]]]
            entries.append((self._reply[starts], (codes + offset).astype(np.int32)))
            phrases.append(words)
            offset += len(words)
            following = self._tokens[starts + length]
            starts, codes = starts[following != _BREAK], (codes * len(self.vocabulary) + following)[following != _BREAK]
        self._phrases = np.concatenate(phrases)
        rows, columns = map(np.concatenate, zip(*entries, strict=True))
        self.in_replies = sparse.csr_array(
            (np.ones(len(rows), dtype=np.float32), (rows, columns)), (len(replies), offset)
        )
        """By reply and phrase: how often it occurs there."""

    def words(self, phrase: int) -> list[str]:
        return [self.vocabulary[number] for number in self._phrases[phrase] if number != _BREAK]

    @property
    def is_single(self) -> NDArray[np.bool_]:
        """By phrase: whether it is one word."""
        return np.asarray(self._phrases[:, 1] == _BREAK)

    def has_any(self, words: Iterable[str]) -> NDArray[np.bool_]:
        """By phrase."""
        return np.asarray(self._is_in(words)[self._phrases].any(axis=1))

    def has_only(self, words: Iterable[str]) -> NDArray[np.bool_]:
        return np.asarray(self._is_in([*words, ""])[self._phrases].all(axis=1))

    def extended(self, phrase: int, replies: Codes, stop_at: frozenset[str]) -> list[str]:
        """The phrase with the neighbours that it has wherever it occurs in these replies."""
        numbers = [number for number in self._phrases[phrase].tolist() if number != _BREAK]
        starts = np.flatnonzero(self._tokens == numbers[0])
        starts = starts[np.isin(self._reply[starts], replies)]
        for at, number in enumerate(numbers[1:], 1):
            starts = starts[self._tokens[starts + at] == number]
        for leftwards in (False, True):
            while len(numbers) < _LONGEST_SHOWN:
                neighbours = self._tokens[starts - 1 if leftwards else starts + len(numbers)]
                if np.ptp(neighbours) or neighbours[0] == _BREAK or self.vocabulary[neighbours[0]] in stop_at:
                    break
                numbers.insert(0 if leftwards else len(numbers), int(neighbours[0]))
                starts = starts - leftwards
        return [self.vocabulary[number] for number in numbers]

    def _is_in(self, words: Iterable[str]) -> NDArray[np.bool_]:
        wanted = set(words)
        return np.array([word in wanted for word in self.vocabulary])
