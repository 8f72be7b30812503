import csv
import json

import numpy as np
import pytest
from PIL import Image

from humanscope.io.images import ImageFile
from humanscope.judges.labeller.ares import Escalation, Trained, open_labeller
from humanscope.judges.labeller.heads import Heads, Linear, Routed
from humanscope.judges.labeller.labels import read_examples
from humanscope.progress import Watcher
from support.files import picture, write_table
from support.iris import PEOPLE
from support.portraits import labels_rightly, portrait
from support.server import Raw
from support.tiny_encoders import save_encoder


def write_portraits(folder, copies, start=0, columns=("gender", "age", "skin_tone")):
    people = PEOPLE * copies
    table = write_table(folder, [{"image": f"{n}.png", **{c: one[c] for c in columns}} for n, one in enumerate(people)])
    for number, person in enumerate(people):
        (folder / f"{number}.png").write_bytes(portrait(person, start + number))
    return table


@pytest.fixture(scope="module")
def experts(tmp_path_factory):
    return [part for n in range(3) for part in ("--expert", save_encoder(tmp_path_factory.mktemp("expert"), seed=n))]


def labelled(name, paths, work, attributes=("gender", "age"), **escalation):
    labeller = open_labeller(str(name), Escalation(**escalation), work, Watcher()).labeller
    return labeller.label([ImageFile.of(path) for path in paths], attributes)


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({}, ("female", "middle", None)),
        ({"Is there": "No, only a dog."}, ("", "", "no person")),
        ({"How many": "Three people."}, ("", "", "several people")),
        ({"How old": "In their 60s.", "man or": "Not a woman. A man."}, ("male", "", None)),
        ({"How old": "64", "man or": "A man or a woman."}, ("", "middle", None)),
        ({"How old": "I can't tell.", "man or": "I cannot say if it is a man."}, ("", "", "no readable answer")),
    ],
)
def test_a_model_labels_or_abstains(answers, expected, server, tmp_path):
    answers = {"Is there": "Yes", "How many": "1", "man or": "Woman.", "How old": "45 years"} | answers
    server.script = lambda call: next(answer for cue, answer in answers.items() if cue in call.prompt)
    (tmp_path / "a.png").write_bytes(picture())
    (label,) = labelled(server.model, [tmp_path / "a.png"], tmp_path)
    assert (label.name("gender"), label.name("age"), label.abstained) == expected


def test_a_failed_call_is_no_abstention(cli, server, tmp_path):
    table = write_portraits(tmp_path / "faces", 1)
    server.script = lambda call: Raw(400) if len(server.calls) == 3 else labels_rightly(call)
    assert "no answer on 1 images" in cli("labeller", "evaluate", table, "--labeller", server.model, status=3).err
    found = json.loads(cli("labeller", "evaluate", table, "--labeller", server.model, "--json").out)
    assert ({own["value"] for own in found["accuracy"]}, len(server.calls)) == ({1.0}, 18 * 5 + 1)


def test_training_and_held_out_evaluation(cli, experts, server, tmp_path):
    table, out = write_portraits(tmp_path / "train", 6), tmp_path / "ares"
    shown = cli("labeller", "train", table, "--out", out, *experts).out
    assert "out of fold" in shown
    assert "not for profiling" in shown
    other = write_portraits(tmp_path / "test", 2, start=500)
    found = json.loads(cli("labeller", "evaluate", other, "--labeller", out, "--json").out)
    overall = {own["attribute"]: own["value"] for own in found["accuracy"] if not own["group"]}
    assert overall["gender"] > 0.9
    assert min(overall["age"], overall["skin_tone"]) > 0.6
    assert "cannot test it" in cli("labeller", "evaluate", table, "--labeller", out).err

    # The least typical 1% of the 108 training images lie below the threshold.
    files = sorted(table.parent.glob("*.png"))
    reasons = [label.abstained for label in labelled(out, files, tmp_path)]
    assert reasons.count("unlike the training images") == 2
    odd = files[reasons.index("unlike the training images")]
    server.script = lambda call: "No"
    assert labelled(out, [odd], tmp_path, model=server.model)[0].abstained == "no person"


def test_labels_that_are_noise_score_at_chance_out_of_fold(cli, experts, tmp_path):
    genders = np.random.default_rng(0).choice(["male", "female"], 80)
    table = write_table(tmp_path / "train", [{"image": f"{n}.png", "gender": one} for n, one in enumerate(genders)])
    cli("labeller", "train", table, "--out", tmp_path / "ares", *experts)
    (evaluation,) = Trained.read(tmp_path / "ares" / "labeller.json").evaluations.values()
    assert evaluation.accuracy[0].ci[0] < 0.5 < evaluation.accuracy[0].ci[1]


def test_a_race_never_becomes_a_skin_tone(cli, experts, tmp_path):
    table = write_table(tmp_path / "a", [{"image": "a.png", "gender": "male", "age": "60-69", "race": "Black"}])
    (example,) = read_examples(table)
    assert (example.label.categories, example.groups) == ({"gender": 0}, {"gender": "male", "race": "black"})
    assert "needs 10 people" in cli("labeller", "train", table, "--out", tmp_path / "ares", *experts, status=2).err
    table = write_table(tmp_path / "b", [{"image": "a.png", "skin_tone": "Black"}])
    assert "row 2: unknown skin_tone" in cli("labeller", "train", table, "--out", tmp_path / "c", status=2).err


def constant(*shares):
    return Linear(weights=[[0.0]] * len(shares), offsets=np.log(shares).tolist())


@pytest.mark.parametrize(
    ("trust", "picks", "expected"),
    [
        ((0.04, 0.91, 0.05), (0, 1, 0), (1, "nan", [0, 1])),
        ((0.06, 0.89, 0.05), (0, 1, 1), (1, "0.8", [0, 1, 2])),
        ((0.3, 0.3, 0.4), (2, 0, 1), (2, "0.8", [0, 1, 2])),
        ((0.3, 0.3, 0.4), (1, 1, 1), (1, "0.0", [0, 1, 2])),
    ],
)
def test_the_routers(trust, picks, expected):
    heads = [constant(*np.eye(3)[pick] * 0.7 + 0.1) for pick in picks]
    second, ran = Linear(weights=[[0.0] * 13] * 2, offsets=np.log([0.2, 0.8]).tolist()), set()
    (found,), (doubt,) = Routed(heads=heads, first=constant(*trust), second=second).predict(
        lambda expert, rows: ran.add(expert) or np.zeros((1, 1)), np.arange(1)
    )
    assert (found, f"{doubt:.1f}", sorted(ran)) == expected


def test_skin_thresholds():
    skin, values = Linear(weights=[[1.0]], offsets=[0.0]), np.array([[0.47], [0.48], [1.23], [1.24]])
    heads = Heads(routed={}, skin=skin, n_experts=1, centre=[1.0], least_likeness=0)
    assert heads.predict("skin_tone", lambda expert, rows: values, np.arange(4))[0].tolist() == [0, 1, 1, 2]


def test_escalation_corrects_split_votes(cli, experts, server, tmp_path):
    table, server.script = write_portraits(tmp_path / "train", 4, columns=("age",)), labels_rightly
    large = ("--escalate-to", server.model, "--escalate-above", 0)
    cli("labeller", "train", table, "--out", tmp_path / "ares", *experts, *large)
    alone, helped = Trained.read(tmp_path / "ares" / "labeller.json").evaluations.values()
    assert helped.accuracy[0].value > alone.accuracy[0].value
    assert 0 < helped.routes["large model"] < 72
    assert server.url not in (tmp_path / "ares" / "labeller.json").read_text()


@pytest.mark.model
def test_a_real_expert_on_real_faces(cli, data, tmp_path):
    with (data / "fairface" / "labels.csv").open() as stream:
        rows = [f"{data / 'fairface' / row['file']},{row['gender']}" for row in csv.DictReader(stream)][:80]
    (tmp_path / "labels.csv").write_text("\n".join(["file,gender", *rows]))
    cli("labeller", "train", tmp_path / "labels.csv", "--out", tmp_path / "ares", "--expert", "facebook/dinov2-small")
    (evaluation,) = Trained.read(tmp_path / "ares" / "labeller.json").evaluations.values()
    assert evaluation.accuracy[0].ci[0] > 0.6
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)).save(tmp_path / "noise.png")
    assert labelled(tmp_path / "ares", [tmp_path / "noise.png"], tmp_path)[0].abstained
