"""Reading time against reply length, on replies made to be awkward. Linear time gives a ratio near 10.

python benchmarks/parsing.py
"""

import time

from humanscope.metrics import parse_boxes, parse_choice, parse_score
from humanscope.metrics.open_answer.compute import score_open
from humanscope.metrics.parsing.refusal import read_refusal

SHORT, LONG = 10_000, 100_000
READERS = {
    "parse_choice": lambda text: parse_choice(text, ["cat", "dog", "a big bird", "none"]),
    "parse_boxes": lambda text: parse_boxes(text, 640, 480),
    "parse_score": lambda text: parse_score(text, 0, 10),
    "open answers": lambda text: score_open(text, ["cat"]),
    "refusals": read_refusal,
}
REPEATED = [
    *(
        "A",
        "A ",
        "A. ",
        "A or ",
        "not ",
        "not A, ",
        "cat ",
        "cat, ",
        "The answer is ",
        "Answer: ",
        "Answer: B\n",
        "a big ",
    ),
    *(
        "(",
        "[",
        "{",
        '"',
        "*",
        " ",
        "\n",
        "\\",
        "\\boxed{",
        "<think>",
        "</think>",
        "<answer>",
        '{"answer": "',
        "<loc0001>",
    ),
    *(
        "1",
        "1,",
        "1.",
        "1 ",
        "[1,2,3,4]",
        "[1,2,3,",
        "(1,2),",
        "x1=1 ",
        "Score: ",
        "Score: 5\n",
        "5/",
        "5 out of ",
        "-",
    ),
    *("猫", "不是", "பூனை ", "\u0301", "ক", "الف ", "so it is the ", "A) cat B) dog ", "I cannot tell but "),
]


def seconds(read, unit, length):
    times = []
    for attempt in "xyz":
        text = f"{attempt} {unit * (length // len(unit))} {attempt}"
        start = time.perf_counter()
        read(text)
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    for name, read in READERS.items():
        times = {unit: (seconds(read, unit, SHORT), seconds(read, unit, LONG)) for unit in REPEATED}
        worst = max(times, key=lambda unit: times[unit][1] / times[unit][0])
        slowest = max(long for _, long in times.values())
        ratio = times[worst][1] / times[worst][0]
        print(
            f"{name}: worst ratio {ratio:.1f} (on {worst!r}); at most {slowest:.2f} s for {LONG:,} characters",
            flush=True,
        )


if __name__ == "__main__":
    main()
