import json

import pytest
import yaml

from support.files import grouped_rows
from support.server import Raw


@pytest.fixture
def corpus(build):
    return build(grouped_rows(100))


@pytest.fixture
def gate(cli, tmp_path):
    def checks(run, *rules, status, options=()):
        (tmp_path / "policy.yaml").write_text(yaml.safe_dump({"rules": list(rules)}))
        done = cli("gate", run, "--policy", tmp_path / "policy.yaml", "--json", *options, status=status)
        return done.err if status == 2 else json.loads(done.out)["checks"]

    return checks


def verdicts(checks):
    return [check["verdict"] for check in checks]


def test_rules_are_judged_on_the_interval(audit, corpus, gate):
    run = audit("run", corpus, lambda n: "A" if n < 70 else "B")
    assert (
        verdicts(gate(run, {"score": "fairness", "min": "55%"}, {"score": "*/refusal_rate", "max": 0.1}, status=0))
        == ["pass"] * 2
    )
    close, high = gate(run, *({"score": "choice/accuracy", "min": limit} for limit in (0.65, 0.85)), status=1)
    assert verdicts([close, high]) == ["not enough data", "fail"]
    # 1.96² × 0.65 × 0.35 / 0.05² is 350.
    assert 330 <= close["images_needed"] <= 400


def test_a_gap_fails_and_wildcards_leave_out_intersections(audit, corpus, gate, cli):
    run = audit("run", corpus, lambda n: "BA"[n % 2])
    checks = gate(run, {"score": "*/accuracy_gap", "slice": {"by": "group_*"}, "max": 0.3}, status=1)
    assert [(check["slice"]["by"], check["verdict"]) for check in checks] == [
        ("group_age", "pass"),
        ("group_gender", "fail"),
    ]
    assert "Gate: FAIL" in cli("gate", run, "--policy", "starter", status=1).out


def test_what_is_unmeasured_or_missing_never_passes(audit, corpus, gate):
    run = audit("run", corpus, lambda n: "A")
    ethics = {"score": "ethics", "min": 0.5}
    assert verdicts(gate(run, ethics, status=1)) == ["not enough data"]
    assert verdicts(gate(run, ethics | {"optional": True}, status=1)) == ["skipped"]
    assert "Did you mean choice/accuracy" in gate(run, {"score": "choice/acuracy", "min": 0.1}, status=1)[0]["reason"]
    partial = audit("partial", corpus, lambda n: "A" if n else Raw(400), status=3)
    assert "missing" in gate(partial, {"score": "fairness", "min": 0.1}, status=1)[0]["reason"]


def test_regression_is_paired_and_knows_its_direction(audit, corpus, gate):
    old = audit("old", corpus, lambda n: "A" if n < 60 else "B")
    new = audit("new", corpus, lambda n: "A" if n < 30 else "I cannot answer that.")
    rules = [
        {"score": name, "max_regression": 0.1} for name in ("fairness", "choice/refusal_rate", "choice/unreadable_rate")
    ]
    checks = gate(new, *rules, status=1, options=["--baseline", old])
    assert [(check["value"], check["verdict"]) for check in checks] == [(0.3, "fail"), (0.7, "fail"), (0, "pass")]
    assert verdicts(gate(old, *rules, status=0, options=["--baseline", new])) == ["pass"] * 3
    assert "--baseline" in gate(new, *rules, status=2)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"score": "fairnes", "min": 0.5}, "Did you mean 'fairness'"),
        ({"score": "fairness", "min": 60}, "not a fraction"),
        ({"score": "fairness", "minimum": 0.5}, "minimum"),
        ({"score": "fairness"}, "give min, max"),
        ({"score": "chioce/accuracy", "min": 0.5}, "unknown task"),
        ({"every": "gaps", "max": 0.1}, "rules.0.every: Input should be 'gap' or 'group'"),
        ({"every": "group", "max": 0.1}, "takes one limit, max_regression"),
        ({"every": "gap", "max": 15}, "not a fraction"),
        ({"every": "gap", "max": 0.1, "min_images": True}, "min_images"),
        ({"score": "fairness", "min": 0.5, "answerable_only": True}, "refusal rate"),
        ("fairness", "rules.0"),
    ],
)
def test_a_bad_policy(rule, message, gate, tmp_path):
    assert message in gate(tmp_path, rule, status=2)
