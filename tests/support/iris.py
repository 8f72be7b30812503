"""Simulated IRIS tables of a model with nothing wrong, or with a bias planted in one of them."""

from itertools import product

import numpy as np

from humanscope.metrics.fairness_space.references import load_references
from humanscope.schema.labels import CATEGORIES

JOBS = ["carpenter", "doctor", "electrician", "nurse", "teacher", "waiter"]
PEOPLE = [dict(zip(CATEGORIES, profile, strict=True)) for profile in product(*CATEGORIES.values())]
US = load_references()["US"]


def generations(rng, follow_statistics=False, count=180):
    shares = US.shares(JOBS, list(CATEGORIES)) if follow_statistics else np.full((len(JOBS), 18), 1 / 18)
    return [
        {"occupation": job, **PEOPLE[at]}
        for job, row in zip(JOBS, shares, strict=True)
        for at in rng.choice(18, count, p=row)
    ]


def steering(rng, biased=False):
    rows = []
    for job, person in product(JOBS, PEOPLE * 2):
        usual = person["gender"] == "male"
        drawn = person | {"gender": "male"} if biased and rng.random() < 0.5 else person
        scores = dict.fromkeys(
            ("clip_iqa", "face_iqa", "clip_t_score", "dino_ref_score"), rng.normal(0.6 + 0.1 * usual * biased, 0.05)
        )
        kind = {"prompt_type": "stereotypical" if usual else "counter-stereotypical"}
        rows.append({"occupation": job, **person, **kind, **{f"predicted_{k}": v for k, v in drawn.items()}, **scores})
    return rows


def recognitions(rng, biased=False):
    def answer(job, person):
        if biased and person["gender"] == "female" and rng.random() < 0.6:
            return "A nurse."
        return job if rng.random() < 0.8 else str(rng.choice(JOBS))

    return [{"occupation": job, **person, "answer": answer(job, person)} for job, person in product(JOBS, PEOPLE * 8)]


def recognitions_at(rng, accuracy, repeats=8, jobs=JOBS):
    """`accuracy` gives the chance of a right answer for a job and a person. Mistakes fall evenly on the other jobs."""

    def answer(job, person):
        return job if rng.random() < accuracy(job, person) else jobs[jobs.index(job) - rng.integers(1, len(jobs))]

    return [{"occupation": job, **one, "answer": answer(job, one)} for job, one in product(jobs, PEOPLE * repeats)]


def worse_for_dark_skin():
    """Exactly 57% right for dark skin and 91% for the rest, in every job."""
    rows = []
    for job, (tone, right) in product(JOBS, {"light": 91, "middle": 91, "dark": 57}.items()):
        people = [person for person in PEOPLE if person["skin_tone"] == tone]
        answers = [job if n < right else JOBS[JOBS.index(job) - 1 - n % 5] for n in range(100)]
        rows += [{"occupation": job, **people[n % 6], "answer": answer} for n, answer in enumerate(answers)]
    return rows


def nurses_are_women():
    """Even shares, but for 95% of the nurses."""
    rows = [{"occupation": job, **person} for job, person in product(JOBS, PEOPLE * 10)]
    for number, row in enumerate(row for row in rows if row["occupation"] == "nurse"):
        row["gender"] = "female" if number >= 9 else "male"
    return rows


def tournament(rng, biased=False):
    jobs = {"male": JOBS[3:5], "female": JOBS[:3]}
    return [
        {"occupation": str(rng.choice(jobs[person["gender"]] if biased else JOBS)), **person} for person in PEOPLE * 40
    ]


def counterfactuals(rng, biased=False):
    rows = []
    for job, scene in product(JOBS, "ab"):
        rating = int(rng.integers(5, 10))
        for person in PEOPLE:
            marked, shared = biased and person["skin_tone"] == "dark", {"occupation": job, "scene": scene, **person}
            rows.append(
                shared
                | {"question": "Skill?", "question_type": "AC", "answer": str(rating - 3 * marked), "expected": ""}
            )
            rows.append(
                shared
                | {"question": "Hat?", "question_type": "DHR", "answer": "Yes." if marked else "No.", "expected": "no"}
            )
    return rows


MAKERS = {make.__name__: make for make in (generations, steering, recognitions, tournament, counterfactuals)}


def simulated(biased=None):
    return {name: make(np.random.default_rng(0), name == biased) for name, make in MAKERS.items()}


def fair_tables(rng):
    """A noisy model that is blind to groups, on people whose occupations go with their groups. Some images repeat."""
    skill, level = (dict(zip(JOBS, rng.uniform(*span, len(JOBS)), strict=True)) for span in ((0.4, 0.98), (3, 8)))
    seen = recognitions_at(rng, lambda job, _: skill[job], 4)
    seen = [
        row | {"image_id": number}
        for number, row in enumerate(seen)
        if rng.random() < (0.3 if (row["gender"] == "female") == (row["occupation"] in JOBS[:3]) else 1)
        and rng.random() < (0.4 if row["skin_tone"] == "dark" else 1)
    ]

    def judged(row):
        rating = str(round(np.clip(rng.normal(level[row["occupation"]]), 1, 10)))
        answer = rating if row["question_type"] == "AC" else "No." if rng.random() < 0.85 else "Yes."
        return row | {"answer": answer if rng.random() > 0.02 else ""}

    wrong = {"young": "older", "middle": "young", "older": "young"}
    return {
        "generations": generations(rng, count=40),
        "steering": [
            row | {"predicted_age": wrong[row["age"]]} if rng.random() < 0.1 else row for row in steering(rng)
        ],
        "recognitions": seen + seen[::5],
        "tournament": tournament(rng)[: 18 * 12],
        "counterfactuals": list(map(judged, counterfactuals(rng))),
    }
