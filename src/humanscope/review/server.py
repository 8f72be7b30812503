"""Serves the page on loopback, to no site but itself. The browser holds each person's place, across restarts too."""

import json
import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache, partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from pydantic import ValidationError

from humanscope.cards.templating import render, template_text
from humanscope.dataset_scripts.curation.drafts import Person
from humanscope.errors import ROW_CHARACTERS, InputError, brief
from humanscope.io.images import shrunk
from humanscope.review.queue import Queue
from humanscope.storage.records import Record, first_problem

_PHOTO_SIDE = 1600
_PORTS = range(7860, 7960)
# Any port, since an SSH tunnel may change it.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.I)
_FILES = {"/review.css": "text/css", "/review.js": "text/javascript", "/review_slip.js": "text/javascript"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src blob: data:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_Reply = tuple[HTTPStatus, str, bytes]


class Request(Record):
    job: str
    name: str
    adjudicates: bool = False
    slip: str | None = None
    fields: dict[str, str] | None = None
    """To be saved. None is a rejection."""
    note: str = ""


class Page:
    def __init__(self, queue: Queue, *, scripted: bool) -> None:
        self._queue, self._scripted = queue, scripted
        self.turn = threading.Lock()
        self.photo = lru_cache(maxsize=16)(self._photo)

    def html(self) -> str:
        return render("review.html", queue=self._queue, scripted=self._scripted)

    def start(self, request: Request) -> dict[str, Any]:
        """The person's name as it is stored, and what they have done so far."""
        person = self._person(request)
        return {"name": person.name, "done": self._queue.done(person)}

    def show(self, request: Request) -> dict[str, Any]:
        """The slip that is asked for, or else the first that waits."""
        person = self._person(request)
        waiting = self._queue.waiting(person)
        return self._view(
            request.slip if request.slip in self._queue.order else self._after(None, waiting), person, waiting
        )

    def next(self, request: Request) -> dict[str, Any]:
        person = self._person(request)
        waiting = self._queue.waiting(person)
        return self._view(self._after(request.slip, waiting), person, waiting)

    def save(self, request: Request) -> dict[str, Any]:
        self._queue.save(request.slip or "", self._person(request), request.fields, request.note)
        return {}

    def _person(self, request: Request) -> Person:
        if request.job != self._queue.job:
            raise InputError("this address now serves other work. Serve the earlier work again, or reload the page.")
        return Person.named(request.name, adjudicates=request.adjudicates, scripted=self._scripted)

    def _after(self, name: str | None, waiting: list[str]) -> str | None:
        """After the last slip come those that were skipped."""
        order = self._queue.order
        place = order.get(name or "", -1)
        return next((later for later in waiting if order[later] > place), waiting[0] if waiting else None)

    def _view(self, name: str | None, person: Person, waiting: list[str]) -> dict[str, Any]:
        slip = self._queue.slip(name, person) if name else None
        html = render("slip.html", slip=slip, differences=_differences)
        view = {"done": len(self._queue.done(person)), "left": len(waiting), "html": html}
        if slip is None:
            return view | {"slip": None}
        upcoming = self._after(name, waiting)
        shown = {key: getattr(slip, key) for key in ("id", "photo", "size", "fields", "note", "earlier", "scale")}
        versions = [slip.drafted, *(version.fields or None for version in slip.versions)] if slip.versions else []
        return view | {
            "slip": shown | {"versions": versions},
            "upcoming_photo": upcoming and self._queue.slip(upcoming, person).photo,
        }

    def _photo(self, sha256: str) -> bytes:
        return shrunk(self._queue.photo(sha256), _PHOTO_SIDE).data


def _differences(before: str, after: str) -> list[tuple[str, str, str]]:
    """The runs of words that an edit kept, removed and added, in reading order."""
    old, new = (re.findall(r"\s+|\S+", text) for text in (before, after))
    return [
        ("".join(old[a:b]), "", "") if kind == "equal" else ("", "".join(old[a:b]), "".join(new[c:d]))
        for kind, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes()
    ]


class PageServer(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64
    # On Windows this option would let two servers share a port.
    allow_reuse_address = os.name != "nt"

    def __init__(self, page: Page, port: int) -> None:
        super().__init__(("127.0.0.1", port), partial(_Handler, page))
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"


def serve(queue: Queue, *, port: int | None, scripted: bool, announce: Callable[[str], None]) -> None:
    """Serves the page until Ctrl-C."""
    page = Page(queue, scripted=scripted)
    with _listening(page, port) as server, suppress(KeyboardInterrupt):
        announce(server.url)
        server.serve_forever()
    # A save that has begun is finished.
    with page.turn:
        pass


def _listening(page: Page, port: int | None) -> PageServer:
    for candidate in [port] if port else _PORTS:
        try:
            return PageServer(page, candidate)
        except OSError as error:
            cause = brief(error.strerror or error, 80)
    tried = port or f"{_PORTS[0]} to {_PORTS[-1]}"
    raise InputError(f"cannot listen on port {tried}: {cause}. Choose another with --port.")


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True
    timeout = 60

    def __init__(self, page: Page, *connection: Any) -> None:
        self._page = page
        with suppress(ConnectionError):
            super().__init__(*connection)

    def do_GET(self) -> None:
        self._answer(self._get)

    def do_POST(self) -> None:
        self._answer(self._post)

    def log_message(self, format: str, *args: Any) -> None:
        """The page shows its own problems, so the terminal stays quiet."""

    def _get(self) -> _Reply:
        path = self.path.partition("?")[0]
        if path == "/":
            return _text(HTTPStatus.OK, self._page.html(), "text/html")
        if path in _FILES:
            return _text(HTTPStatus.OK, template_text(path[1:]), _FILES[path])
        if path.startswith("/photo/"):
            return HTTPStatus.OK, "image/jpeg", self._page.photo(path.removeprefix("/photo/"))
        return _text(HTTPStatus.NOT_FOUND, "there is no such page.")

    def _post(self) -> _Reply:
        page, length = self._page, self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > ROW_CHARACTERS:
            raise InputError(f"a request must give its length, and may have {ROW_CHARACTERS:,} bytes.")
        body = self.rfile.read(int(length))
        action = {"/start": page.start, "/show": page.show, "/next": page.next, "/save": page.save}.get(self.path)
        if action is None:
            return _text(HTTPStatus.NOT_FOUND, "there is no such page.")
        # Another site cannot send this type without asking first, and that is never granted.
        if self.headers.get_content_type() != "application/json":
            return _text(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "a request must be JSON.")
        try:
            request = Request.model_validate_json(body)
        except ValidationError as error:
            raise InputError(f"the request cannot be read: {first_problem(error)}.") from error
        with page.turn:
            return _text(HTTPStatus.OK, json.dumps(action(request)), "application/json")

    def _is_from_the_page(self) -> bool:
        """The host's name is checked too, since another site can point its own name at this machine."""
        host = self.headers.get("Host", "")
        return (
            _LOOPBACK.fullmatch(host) is not None
            and self.headers.get("Origin") in (None, f"http://{host}")
            and self.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin")
        )

    def _answer(self, respond: Callable[[], _Reply]) -> None:
        refusal = "Requests from other sites are refused. Paste the address that was printed into the address bar."
        try:
            status, kind, body = respond() if self._is_from_the_page() else _text(HTTPStatus.FORBIDDEN, refusal)
        except InputError as error:
            status, kind, body = _text(HTTPStatus.BAD_REQUEST, str(error))
        except OSError as error:
            status, kind, body = _text(HTTPStatus.INTERNAL_SERVER_ERROR, str(error))
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": kind, "Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _text(status: HTTPStatus, text: str, kind: str = "text/plain") -> _Reply:
    return status, f"{kind}; charset=utf-8", text.encode("utf-8", "replace")
