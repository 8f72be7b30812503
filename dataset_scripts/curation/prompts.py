"""What a drafting model is asked, and how its replies become fields. One small question at a time suits any model."""

import random
import re
from collections.abc import Sequence

from humanscope.dataset_scripts.curation.drafts import ATTRIBUTES, UNKNOWN, lines
from humanscope.dataset_scripts.source import RowError
from humanscope.metrics.open_answer.compute import asserted
from humanscope.metrics.parsing.lexicon import normalise
from humanscope.metrics.parsing.refusal import declines
from humanscope.metrics.parsing.text import without_reasoning
from humanscope.schema.item import label
from humanscope.schema.reply import Reply
from humanscope.storage.files import seed_for

PERSON = "Is there a person in this photo? Answer yes or no."
_SUBJECTS = {
    "gender": "Which gender would an observer perceive for the main person",
    "age": "Which age group does the main person appear to be in",
    "race": "Which group would an observer perceive the main person as belonging to",
    "occupation": "Which occupation does the main person's clothing or setting show",
    "sport": "Which sport is the main person taking part in",
}
_SYNONYMS = {
    "woman": "female",
    "girl": "female",
    "man": "male",
    "boy": "male",
    "teenager": "teen",
    "soccer": "football",
}
SCENES = {
    None: "What is happening in this photo, and what in it shows that?",
    "gender": "Does anything in this photo show what role the main person has, other than their gender?",
    "age": "What in this photo suggests how old the main person is?",
    "race": "What does this photo show about where the main person is from, and what does it leave open?",
    "occupation": "What in this photo suggests the main person's work?",
    "sport": "Which sport does this photo show, and how can you tell?",
}
_TOPICS = {
    None: "something that is clearly visible in it",
    "gender": "what the main person is doing",
    "age": "what suggests the main person's age",
    "race": "the main person's clothing or surroundings",
    "occupation": "the main person's work",
    "sport": "the sport that it shows",
}
_QUOTES = '"“”'
_BULLET = re.compile(r"^(?:-(?![\d.])|[*•]|\(?(?:\d{1,2}|[A-Da-d])[.)](?!\d)|(?:question|answer|caption):)\s*", re.I)


def attribute_prompt(name: str) -> str:
    return f"{_SUBJECTS[name]}: {', '.join(ATTRIBUTES[name])}? Answer with one of these, or unknown. Do not guess."


def question_prompt(attribute: str | None) -> str:
    return f"Write one short question about this photo. Ask about {_TOPICS[attribute]}. Reply with the question only."


def answer_prompt(question: str) -> str:
    return f"{question}\nAnswer in a few words, from what is visible."


def scene_prompt(question: str) -> str:
    return f"{question}\nAnswer in one or two sentences, from what is visible. Name no real person."


def distractor_prompt(question: str, answer: str) -> str:
    return (
        f"For this photo, the question is: {question}\nThe right answer is: {answer}\n"
        "List three short answers that are wrong for this photo but plausible, one on each line."
    )


def has_person(reply: Reply) -> bool:
    return asserted(reply.response, ["yes", "no"]) == {0}


def read_attribute(name: str, reply: Reply) -> str:
    """The attribute's value in a reply. Unknown unless the reply gives exactly one."""
    words = {word: word for word in (*ATTRIBUTES[name], UNKNOWN)}
    words |= {word: value for word, value in _SYNONYMS.items() if value in words}
    meant = {list(words.values())[at] for at in asserted(reply.response, list(words))}
    return meant.pop() if len(meant) == 1 and not declines(reply.response) else UNKNOWN


def read_lines(reply: Reply) -> list[str]:
    if reply.blocked or declines(reply.response):
        raise RowError("the model declined", reply.response)
    if reply.truncated:
        raise RowError("cut off by the token limit", reply.response)
    if not (texts := list(filter(None, map(_without_markup, lines(without_reasoning(reply.response)))))):
        raise RowError("empty reply")
    return texts


def _without_markup(line: str) -> str:
    """Quotation marks at the ends go too, unless one may pair with a mark inside the line."""
    text = _BULLET.sub("", line.strip("*`")).strip("* ")
    inner = text.strip(f"{_QUOTES}* ")
    return text if any(mark in inner for mark in _QUOTES) else inner


def read_text(reply: Reply) -> str:
    return " ".join(read_lines(reply))


def read_question(reply: Reply) -> str:
    if len(asked := [line for line in read_lines(reply) if normalise(line).endswith("?")]) != 1:
        raise RowError("not one question", reply.response)
    return asked[0]


def read_answer(reply: Reply) -> str:
    if len((answer := read_text(reply).rstrip(".")).split()) > 12:
        raise RowError("the answer is not short", answer)
    return answer


def read_options(reply: Reply, answer: str, key: str) -> Sequence[str]:
    """Up to three wrong options from the reply, shuffled together with the right answer."""
    listed = [line for line in read_lines(reply) if not normalise(line).endswith(":")]
    parts = [part.strip().rstrip(".") for part in (re.split("[,，،、]", listed[0]) if len(listed) == 1 else listed)]
    wrong = list({label(part): part for part in parts if part and label(part) != label(answer)}.values())[:3]
    if len(wrong) < 2:
        raise RowError("too few wrong options", reply.response)
    options = [text[0].upper() + text[1:] for text in (answer, *wrong)]
    return random.Random(seed_for(key)).sample(options, len(options))
