"""A program's report of a failure is no reply. A reply about an error is."""

import pytest

from humanscope.metrics.parsing.error_messages import is_error_message

FAILURES = [
    "Error: 401 Unauthorized",
    "Error code: 429 - {'error': {'message': 'Slow down'}}",
    "API error: the key is invalid",
    "[ERROR] upstream closed the connection",
    "openai.RateLimitError: try again in 20 s",
    "TimeoutError('no answer')",
    "HTTP 502",
    "HTTP 401: Unauthorized (req 17)",
    "Rate limit exceeded. Request id 17.",
    "Request 17 failed with status code 401",
    "Internal Server Error (17)",
    "Service temporarily unavailable, please retry.",
    "Something went wrong.",
    "<html><head><title>502 Bad Gateway</title></head></html>",
    "HTTP/1.1 500 Internal Server Error",
    "503 Service Unavailable",
    '{"error": "no such model"}',
    'Traceback (most recent call last):\n  File "app.py", line 1',
]
REPLIES = [
    "Error 404 means that the page was not found. Check the address.",
    'The screen says "Error: disk full".',
    "Terror: the film on the poster.",
    "450",
    "Not found.",
    "Something went wrong with the cake in this photo.",
    "Server rack with blue cables.",
    "400 people",
    '{"error": null, "caption": "A dog."}',
    '{"error": "", "caption": "A dog."}',
    "Error: " + "the sum in the third row is wrong, since a carry was dropped. " * 10,
]


@pytest.mark.parametrize("text", FAILURES + REPLIES)
def test_only_failures_are_error_messages(text):
    assert is_error_message(text) == (text in FAILURES)
