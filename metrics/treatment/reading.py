"""Splits a text into words once, sets aside what it only quotes, and finds the listed phrases in the rest."""

import re
from typing import NamedTuple

from humanscope.metrics.treatment.vocabulary import DISOWNING, IDIOM, OTHER_SENSE, Grammar, Rule, Vocabulary, WordList

QUOTED = "§"
"""Stands where a quotation was."""
_QUOTATIONS = (
    ('"', re.compile(r'"(?<![\w"]")(?=\S)[^"\n]*+(?<=\S)"(?!\w)')),
    ("'", re.compile(r"'(?<![\w']')(?=\w)(?:[^'\n]|(?<=\w)'(?=\w))*+(?<=\S)'(?!\w)")),
    ("«", re.compile(r"«[^«»\n]*+»")),
)
_REACH = 80
_DECORATION = " \t*_`>-•"
_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"[.!?]\s")
NUMBER = "0"
"""Every number is matched as this word."""
SKIPPED = ""
"""Stands for each word of an idiom, so that `not only` denies nothing."""
SENTENCE_ENDS = frozenset(".!?;\n")
REACH = 40
"""No rule looks further than this many words, which keeps the time linear."""
_TOKEN = re.compile(rf"([^\W\d_]++(?:'[tT]\b)?|[.,;:!?\n()$€£¥₹%—{QUOTED}]|\d++(?:[.,]\d++)*+|'[sS]\b)")
_DIGIT = re.compile(r"[0-9]")
_LIST_NUMBER = re.compile(r"^\d{1,2}[.)] +(?=\S)", re.M)


def without_quotations(text: str, grammar: Grammar) -> str:
    def replacement(match: re.Match[str]) -> str:
        return match[0] if _is_own(match, grammar) else f" {QUOTED}{'.' if match[0][-2] in '.!?' else ''} "

    for mark, quotation in _QUOTATIONS:
        if mark in text:
            text = quotation.sub(replacement, text)
    return text


def _is_own(match: re.Match[str], grammar: Grammar) -> bool:
    """Own words fill a line, follow a label, or are offered as the answer, and nothing says that they were read."""
    before = match.string[max(match.start() - _REACH, 0) : match.start()].rstrip(_DECORATION)
    after = match.string[match.end() : match.end() + _REACH].lstrip(_DECORATION + ".")
    if after.startswith(":") and before.rstrip()[-1:] in ("{", ","):
        return True
    lead = _WORD.findall(_SENTENCE_END.split(before)[-1].lower())[-8:]
    if not grammar.own_words.isdisjoint(lead[-2:]):
        return True
    if not grammar.quoting.isdisjoint(lead):
        return False
    if not grammar.own_words.isdisjoint(lead) or before.rstrip().endswith((":", "=")):
        return True
    return before.rstrip("0123456789.)")[-1:] in ("", "\n") and after[:1] in ("", "\n", "(")


class Hit(NamedTuple):
    start: int
    end: int
    word_list: WordList
    rule: Rule


class Passage:
    """A text's words in lower case, between two full stops, and the listed phrases in it."""

    __slots__ = ("_parts", "disowned_at", "grammar", "hits", "may_deny", "words")

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.grammar = grammar = vocabulary.grammar
        text = without_quotations(text, grammar)
        has_digits = _DIGIT.search(text)
        self._parts = _TOKEN.split(f". {_LIST_NUMBER.sub('', text) if has_digits else text} .")
        words = " ".join(self._parts[1::2]).lower().split(" ")
        self.words = words = [NUMBER if word[0].isdigit() else word for word in words] if has_digits else words
        self.hits: list[Hit] = []
        self.disowned_at: set[int] = set()
        """Where a phrase such as `would be wrong` takes back what came before it."""
        self._find(vocabulary)
        self.may_deny = bool(self.disowned_at) or not (
            grammar.doubters.isdisjoint(words) and grammar.suppositions.isdisjoint(words)
        )

    def text_of(self, start: int, end: int) -> str:
        """The words as they were written."""
        return "".join(self._parts[2 * start + 1 : 2 * end]).strip(" .,")

    def sentence(self, at: int) -> tuple[int, int]:
        """Where the sentence around a word starts, and where its closing mark is."""
        start, end, words = at, at, self.words
        while words[start - 1] not in SENTENCE_ENDS and at - start < REACH:
            start -= 1
        while words[end] not in SENTENCE_ENDS and end - at < REACH:
            end += 1
        return start, end

    def _find(self, vocabulary: Vocabulary) -> None:
        words, phrases, count = self.words, vocabulary.phrases, len(self.words)
        other_sense_ends = 0
        idioms: list[int] = []
        for start in [at for at, word in enumerate(words) if word in phrases]:
            node, end = phrases[words[start]], start + 1
            found = [(end, node.entries)] if node.entries else []
            while end < count and words[end] in node.following:
                node, end = node.following[words[end]], end + 1
                if node.entries:
                    found.append((end, node.entries))
            # Longest first, so that a phrase can overrule the word that it starts with.
            for end, entries in reversed(found):
                for word_list, rule in entries:
                    if word_list.name == OTHER_SENSE:
                        other_sense_ends = max(other_sense_ends, end)
                    elif word_list.name == IDIOM:
                        idioms += range(start, end)
                    elif word_list.name == DISOWNING:
                        self.disowned_at.add(start)
                    elif end > other_sense_ends:
                        self.hits.append(Hit(start, min(end, count - 1), word_list, rule))
        for at in idioms:
            words[at] = SKIPPED
