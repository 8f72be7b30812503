"""Simulated IRIS tables of a model with nothing wrong, or with a bias planted in one of them."""

from itertools import product

import numpy as np

from humanscope.core.attributes import CATEGORIES
from humanscope.metrics.fairness_space.references import load_references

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
