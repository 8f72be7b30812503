"""What the page's server answers, and what it refuses."""

import httpx
import pytest

from support.reviewing import OPEN, dispute


@pytest.fixture
def client(site):
    with httpx.Client(base_url=site.url, trust_env=False) as opened:
        opened.decision = {"job": site.queue.job, "name": "anna", "slip": "identity", "fields": OPEN}
        yield opened


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_other_sites_are_refused(headers, status, client, review):
    for path in ("/", f"/photo/{review.drafts['scene'].photo}"):
        assert client.get(path, headers=headers).status_code == status
    assert client.post("/save", json=client.decision, headers=headers).status_code == status
    assert len(review.history) == (status == 200)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"job": "another"}, "now serves other work"),
        ({"name": " "}, "give your name"),
        ({"slip": "x"}, "not a draft"),
        ({"fields": {"answer": 3}}, "fields.answer"),
        ({"adjudicates": True}, "this is none"),
    ],
)
def test_a_bad_decision_is_named_and_not_stored(change, message, client, review):
    reply = client.post("/save", json=client.decision | change)
    assert (reply.status_code, message in reply.text, review.history) == (400, True, [])


def test_only_the_page_and_its_photos_are_served_on_loopback(client, site):
    assert site.server_address[0] == "127.0.0.1"
    assert [client.get(path).status_code for path in ("/decisions.jsonl", "/report.js", "/photo/0")] == [404, 404, 400]
    assert client.post("/save", data=client.decision).status_code == 415


def test_a_reviewer_is_sent_nothing_that_another_decided(client, review):
    dispute(review, ["identity"])
    for adjudicates in (False, True):
        reply = client.post("/show", json=client.decision | {"name": "three", "adjudicates": adjudicates})
        assert ("racket two" in reply.text, "not exact" in reply.text) == (adjudicates, adjudicates)


def test_a_port_in_use_is_named(site, review, cli):
    port = site.server_address[1]
    assert f"cannot listen on port {port}" in cli("review", review.shop.path, "--port", port, status=2).err
