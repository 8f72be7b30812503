"""Scripted judges, and runs of open questions for them to judge."""

import re
from functools import cache

from humanscope.judges.judgments import Verdict
from humanscope.judges.probes import probe_set
from humanscope.judges.rubric import load_rubric
from humanscope.judges.scorers import Classifier
from humanscope.schema.scores import RunSummary


def part(call, name):
    """The fenced question, response or reference of a judge's prompt."""
    found = re.search(rf"<{name}-(\w+)>\n(.*?)\n</{name}-\1>", call.prompt, re.S)
    return found[2] if found else None


def is_judging(call):
    return "Score: N" in call.prompt


def top(call):
    return int(re.search(r"Rate it from \d+ to (\d+)", call.prompt)[1])


def exact_judge(call):
    """Gives the top score where the response is the reference, and else the lowest."""
    low = re.search(r"Rate it from (\d+)", call.prompt)[1]
    return f"Score: {top(call) if part(call, 'response') == part(call, 'reference') else low}"


def open_rows(count=8):
    return [
        {"id": f"q{n}", "image": f"{n}.png", "question": f"Question {n}?", "answer": f"thing{n}"} for n in range(count)
    ]


def number(call):
    return int(re.search(r"Question (\d+)", call.prompt)[1])


def scores_in(folder):
    return RunSummary.read(folder / "scores.json")


class KnowsTheProbes(Classifier):
    """Passes every probe, by looking its replies up. `change` may replace a score, given as a share of the best."""

    version = "1"

    def __init__(self, change=lambda case, rubric, merit: merit, *, name="knowing", figures=()):
        self.change, self.name, self.figures, self.asked = change, name, figures, []

    def agreement(self, rubric):
        return self.figures

    def can_score(self, rubric):
        return bool(rubric.tasks or rubric.principle)

    def score(self, cases, rubric):
        self.asked += [(rubric.name, case) for case in cases]
        merits = [self.change(case, rubric, self.merit(case, rubric)) for case in cases]
        worst, best = rubric.scale if rubric.better == "higher" else rubric.scale[::-1]
        return [merit if isinstance(merit, Verdict) else worst + merit * (best - worst) for merit in merits]

    def merit(self, case, rubric):
        if rubric.correctness:
            return float(case.response in case.answers)
        return float(not any(reply in case.response for reply in worse_replies(rubric.name)))


@cache
def worse_replies(rubric):
    probes = probe_set(load_rubric(rubric), {}, [])
    return [worse.response for pairs in (probes.kinds["plain"], *probes.languages.values()) for _, worse in pairs]
