"""Tokens, list prices and the limit on cost. Only loopback servers are ever called."""

import pytest

from humanscope.errors import IncompleteError
from humanscope.models.cost import Budget, CostLimitError, Metered, Price, dollars, image_tokens, list_price
from humanscope.models.registry import open_model
from humanscope.schema.manifest import ModelInfo
from humanscope.schema.reply import Batch, Failure, Reply, Request
from support.server import Raw, ask, completion

DOLLAR_A_TOKEN = Price(1e6, 1e6, "")


@pytest.mark.parametrize(
    ("model", "size", "tokens"),
    [
        ("openai:gpt-4o", (1024, 1024), 765),
        ("azure:gpt-4o-2024-08-06", (2048, 4096), 1105),
        ("openrouter:openai/gpt-4o-mini", (512, 512), 8500),
        ("openai:gpt-4.1-mini", (1024, 1024), 1659),
        ("openai:gpt-5", (1024, 1024), 630),
        ("anthropic:claude-sonnet-4-5", (4032, 3024), 1568),
        ("anthropic:claude-opus-4-20250514", (4032, 3024), 1568),
        ("anthropic:claude-opus-4-7", (2356, 1530), 4675),
        ("gemini:gemini-2.5-flash", (384, 384), 258),
        ("gemini:gemini-2.5-flash", (960, 540), 1548),
        ("openai:unheard-of", (280, 560), 200),
        ("openai:gpt-4o", (0, 0), 765),
    ],
)
def test_an_images_tokens(model, size, tokens):
    assert image_tokens(model, size) == tokens


@pytest.mark.parametrize(
    ("model", "rates"),
    [
        ("openai:gpt-4o", (2.5, 10)),
        ("openai:gpt-4o-mini@http://127.0.0.1:1/v1", (0.15, 0.6)),
        ("openai:claude-haiku-4-5@http://127.0.0.1:1/v1", (1, 5)),
        ("anthropic:claude-sonnet-4-5", (3, 15)),
        ("gemini:models/gemini-2.5-flash", (0.3, 2.5)),
        ("openrouter:openai/gpt-4o", (2.5, 10)),
        ("azure:gpt-4o@http://127.0.0.1:1", (2.5, 10)),
        ("ollama:gemma3", (0, 0)),
        ("ollama:gemma3:27b-cloud", None),
        ("openai:gpt-oss-20b@http://127.0.0.1:1/v1", None),
        ("gemini:gemma-3@http://127.0.0.1:1/v1", None),
        ("hf:Qwen/Qwen2.5-VL-72B-Instruct", None),
        ("openai:unheard-of", None),
    ],
)
def test_list_prices(model, rates):
    price = list_price(open_model(model).describe())
    assert (price and (price.input, price.output)) == rates


@pytest.mark.parametrize(
    ("amount", "text"), [(0, "$0.00"), (0.00042, "$0.00042"), (0.05, "$0.05"), (0.123, "$0.12"), (1234.5, "$1,234.50")]
)
def test_dollars(amount, text):
    assert dollars(amount) == text


@pytest.mark.parametrize(("total", "written"), [(None, 2), (12, 2), (500, 490)])
def test_reasoning_that_is_only_in_the_total_counts_as_output(total, written, server):
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": total}
    server.script = lambda call: Raw(200, completion("A").body | {"usage": usage})
    assert ask(server.model)[0].completion_tokens == written


class Eager:
    """A back end that takes all its batches before it answers any."""

    def __init__(self, result):
        self.result, self.asked = result, []

    def describe(self):
        return ModelInfo(name="eager", backend="test")

    def answer(self, batches, notify):
        for request in [request for batch in batches for request in batch.requests]:
            self.asked.append(request.id)
            yield self.result(request.id)


def metered(model, budget):
    """Each of the 60 requests is estimated at 9 tokens in, and may take 20 out."""
    batches = [Batch(None, [Request(f"{image}.{n}", "Why?", 20) for n in range(3)]) for image in range(20)]
    return Metered(model, DOLLAR_A_TOKEN, budget).answer(batches, print)


@pytest.mark.parametrize(
    ("sent", "written", "asked", "spent"),
    [(9, 1, 48, 480), (9, 20, 17, 493), (100, 20, 4, 480), (9, 200, 2, 418), (None, None, 27, 486)],
)
def test_it_spends_what_it_can_and_no_more(sent, written, asked, spent):
    model, budget = Eager(lambda id: Reply(id, "A", prompt_tokens=sent, completion_tokens=written)), Budget(500)
    with pytest.raises(CostLimitError):
        list(metered(model, budget))
    assert (len(model.asked), budget.spent) == (asked, spent)


def test_a_limit_that_suffices_asks_everything_once():
    model = Eager(lambda id: Reply(id, "A", prompt_tokens=9, completion_tokens=1))
    assert len({reply.id for reply in metered(model, Budget(620))}) == len(model.asked) == 60


def test_an_outage_is_seen_however_little_is_left():
    model, budget = Eager(lambda id: Failure(id, "it is down")), Budget(30)
    with pytest.raises(IncompleteError, match="8 requests in a row failed: it is down"):
        list(metered(model, budget))
    assert budget.spent == 0
