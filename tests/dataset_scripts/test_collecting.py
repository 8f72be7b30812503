"""Collecting and filtering. Every address here is this test's own server."""

import io
import json
import re
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import numpy as np
import pytest
from PIL import ExifTags, Image

from humanscope.dataset_scripts.curation import feeds, filtering
from humanscope.dataset_scripts.curation.filtering import Blocklist
from humanscope.dataset_scripts.curation.folder import Origin, Workshop
from support.curating import write_photos
from support.files import picture

ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Wire</title><rights>CC0</rights><entry><title>Vote</title>
<updated>2024-05-06T10:00:00Z</updated><link rel="enclosure" type="image/png" href="/3.png"/></entry></feed>"""


def rss(*addresses):
    items = "".join(
        "<item><title>Match &lt;b&gt;day&lt;/b&gt;</title><category>Sport</category>"
        + "<pubDate>Mon, 01 Jul 2024 10:00:00 GMT</pubDate>"
        + (f"<link>{address}</link>" if "article" in address else f'<media:content url="{address}" medium="image"/>')
        + "</item>"
        for address in addresses
    )
    return f'<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/"><channel><title>News</title>{items}</channel></rss>'


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.pages.get(self.path)
        self.send_response(302 if isinstance(body, tuple) else 404 if body is None else 200)
        if isinstance(body, tuple):
            self.send_header("Location", body[0])
        self.end_headers()
        while self.path == "/endless":
            self.wfile.write(b"\0" * 65536)
        while self.path == "/slow":
            self.wfile.write(b"\0")
            time.sleep(0.05)
        self.wfile.write(body.encode() if isinstance(body, str) else body if isinstance(body, bytes) else b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.asked, server.url, server.handle_error = [], f"http://127.0.0.1:{server.server_port}", lambda *_: None
        server.pages = {f"/{n}.png": picture(n) for n in range(4)} | {"/endless": "", "/slow": "", "/atom": ATOM}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fates(work):
    return {found.origin.source.rpartition("/")[2]: found.dropped for found in Workshop(work).attempts().values()}


def test_feeds_give_photos_with_their_origin_and_bad_links_are_counted(site, cli, tmp_path):
    site.pages |= {
        "/rss": rss("/0.png", "/moved", "/article", "/dead", "/endless", "/slow", "/page", "/loop"),
        "/moved": ("/1.png",),
        "/loop": ("/loop",),
        "/article": '<meta property="og:image" content="2.png">',
        "/page": "<html>Subscribe!</html>",
    }
    command = ["curate", "collect", f"{site.url}/rss", f"{site.url}/atom", "--out", tmp_path / "work", "--allow-local"]
    assert "dropped: dead link" in cli(*command, "--max-mb", "1", "--timeout", "2").out
    assert fates(tmp_path / "work") == dict.fromkeys(["0.png", "moved", "2.png", "3.png"]) | {
        **{"dead": "dead link", "loop": "dead link", "endless": "too large", "slow": "too slow"},
        "page": "not a readable image",
    }
    origins = {
        (o.date, o.topic, o.license, o.text) for p in Workshop(tmp_path / "work").photos().values() for o in [p.origin]
    }
    assert origins == {("2024-07-01", "sport", "unknown", "Match day"), ("2024-05-06", "wire", "cc0-1.0", "Vote")}
    site.pages["/dead"], site.asked = picture(9), []
    cli(*command, "--max-mb", "1", "--timeout", "1")
    assert (fates(tmp_path / "work")["dead"], "/0.png" in site.asked) == (None, False)
    assert (
        "nor an RSS or Atom feed" in cli("curate", "collect", f"{site.url}/page", "--out", tmp_path / "b", status=2).err
    )


def test_a_feeds_links_reach_nothing_local_unless_allowed(site, cli, tmp_path):
    private = write_photos(tmp_path / "private", 1) / "0.png"
    site.pages["/rss"] = rss("/1.png", f"http://localhost:{site.server_port}/2.png", private.as_uri())
    command = ["curate", "collect", f"{site.url}/rss", "--out", tmp_path / "work"]
    cli(*command)
    assert (set(fates(tmp_path / "work").values()), site.asked) == ({feeds.LOCAL}, ["/rss"])
    cli(*command, "--allow-local")
    assert set(fates(tmp_path / "work").values()) == {None}


def test_a_redirect_is_checked_like_a_link(site, monkeypatch):
    verdicts = iter([True, False])
    monkeypatch.setattr(feeds, "is_public", lambda address: next(verdicts))
    site.pages["/moved"] = ("/0.png",)
    with pytest.raises(ValueError, match="allow-local"):
        feeds.Fetcher().get(f"{site.url}/moved")
    assert site.asked == ["/moved"]


def test_the_address_that_was_checked_is_the_one_asked(monkeypatch):
    """The resolver and the transport are both mocks, so no connection is made."""
    answers, asked = {"news.test": ["93.184.215.14"], "both.test": ["93.184.215.14", "10.0.0.1"]}, []

    async def answer(transport, request):
        asked.append((str(request.url), request.headers["Host"], request.extensions["sni_hostname"]))
        return httpx.Response(302, headers={"Location": "http://both.test/b.png"})

    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *_, **__: [(2, 1, 6, "", (a, 0)) for a in answers.pop(host)]
    )
    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", answer)
    with pytest.raises(ValueError, match="allow-local"):
        feeds.Fetcher().get("https://news.test:8443/ä b.png")
    assert asked == [("https://93.184.215.14:8443/%C3%A4%20b.png", "news.test:8443", "news.test")]


def test_a_proxy_is_not_used_and_a_feed_cannot_redirect_to_a_file(site, tmp_path, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", site.url)
    monkeypatch.setenv("NO_PROXY", "")
    site.pages["/rss"] = ((write_photos(tmp_path / "private", 1) / "0.png").as_uri(),)
    with pytest.raises(ValueError, match="allow-local"):
        feeds.Fetcher().get(f"{site.url}/rss", named_by_user=True)
    assert site.asked == ["/rss"]


@pytest.mark.parametrize(
    "text",
    [
        "gore\ncar crash\ntabloid.example\nnothing",
        "gore, car crash, tabloid.example,nothing",
        "GORE;\r\ncar  crash;\r\nwww.tabloid.example;\r\nnothing;\r\n",
        "\"gore\"\t“car crash”\n'nothing'\nhttps://www.tabloid.example/ # a host",
        '["gore", "car crash", "*.tabloid.example", "nothing"]',
        "gore | car crash | <https://tabloid.example/*> | nothing",
        "- gore\n- car crash\n- http://tabloid.example\n1. nothing",
    ],
)
def test_a_blocklist_as_people_write_it(text, tmp_path):
    (tmp_path / "block.txt").write_text(text, "utf-8")
    blocklist, host = Blocklist(tmp_path / "block.txt"), "https://img.tabloid.example/1.jpg"
    for source, words in (("a", "Gore at a car crash"), ("b", "Gorey town"), (host, "gore"), ("notabloid.example", "")):
        blocklist.matches(Origin(source=source, text=words))
    assert {term: (count, example) for term, count, example in blocklist.table().rows} == {
        **{"gore": ("2", "a"), "car crash": ("1", "a")},
        **{"tabloid.example": ("1", host), "nothing": ("0", "matched nothing")},
    }


def test_a_blocked_phrase_is_found_in_a_file_name_or_an_address(tmp_path):
    (tmp_path / "block.txt").write_text("car crash\nmy-site.example\n")
    sources = ["Car_Crash_01.jpg", "https://a.example/car-crash", "https://my-site.example/", "car/crash.jpg"]
    found = [Blocklist(tmp_path / "block.txt").matches(Origin(source=source)) for source in sources]
    assert found == [["car crash"], ["car crash"], ["my-site.example"], []]


def test_which_addresses_count_as_public():
    """No connection is made."""
    private = [
        "10.1.2.3",
        "100.64.0.1",
        "169.254.1.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
    ]
    assert [address for address in [*private, "93.184.215.14"] if feeds.is_public(address)] == ["93.184.215.14"]


def test_the_place_is_stripped_and_the_date_kept(cli, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRET"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2023:04:05 06:07:08"
    (tmp_path / "in" / "Sport").mkdir(parents=True)
    Image.open(io.BytesIO(picture())).save(tmp_path / "in/Sport/a.jpg", exif=exif, xmp=b"SECRET", comment="SECRET")
    cli("curate", "collect", tmp_path / "in", "--out", tmp_path / "work")
    (photo,) = Workshop(tmp_path / "work").photos().values()
    assert (photo.origin.date, photo.origin.topic) == ("2023-04-05", "sport")
    assert not any(b"SECRET" in path.read_bytes() for path in (tmp_path / "work").rglob("*.*"))


def test_size_blocklist_and_balance(cli, tmp_path):
    folder, work = write_photos(tmp_path / "in", 7), tmp_path / "work"
    (folder / "small.png").write_bytes(picture(20))
    rows = ["0.png,a,A GORE scene", "1.png,a,Gorey town", "2.png,a,", "3.png,a,", "4.png,a,", "5.png,b,", "6.png,b,"]
    (tmp_path / "about.csv").write_text("\n".join(["Image,Topic,Title", *rows]))
    (tmp_path / "block.txt").write_text("# words\ngore\n")
    cli("curate", "collect", folder, "--out", work, "--metadata", tmp_path / "about.csv")
    options = ["--embedding-model", "none", "--blocklist", tmp_path / "block.txt", "--balance"]
    assert re.search(r"gore\W+1\W+0.png", cli("curate", "filter", work, *options).out)
    reasons = sorted(reason for reason, _ in json.loads((work / "filter.json").read_text())["dropped"].values())
    assert reasons == ["on the blocklist", "surplus in its topic", "surplus in its topic", "too small"]
    assert sorted(photo.origin.topic for photo in Workshop(work).kept().values()) == ["a", "a", "b", "b"]


def test_blocks_find_what_the_whole_matrix_finds(monkeypatch):
    vectors = np.random.default_rng(0).normal(size=(200, 4)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    kept = []
    for row, vector in enumerate(vectors):
        kept += [row] * all(vector @ vectors[other] <= 0.95 for other in kept)
    monkeypatch.setattr(filtering, "_BLOCK", 16)
    dropped = {row: twin for row, twin, _ in filtering.near_duplicates(vectors, 0.95)}
    assert (set(range(200)) - set(dropped), set(dropped.values()) - set(kept)) == (set(kept), set())
    assert 50 < len(kept) < 150


@pytest.mark.model
def test_real_models_drop_copies_and_flagged_photos_and_find_people(cli, server, tmp_path):
    from skimage import data as photos

    folder, work = tmp_path / "in", tmp_path / "work"
    folder.mkdir()
    images = {"astronaut": photos.astronaut(), "coffee": photos.coffee(), "rocket": photos.rocket()}
    for name, pixels in images.items():
        Image.fromarray(pixels).save(folder / f"{name}.png")
    Image.fromarray(images["astronaut"]).resize((400, 400)).save(folder / "copy.jpg", quality=80)
    cli("curate", "collect", folder, "--out", work)
    models = ["--embedding-model", "facebook/dinov2-small", "--safety-model", "microsoft/resnet-50"]
    assert "--unsafe-label" in cli("curate", "filter", work, *models, status=2).err
    cli("curate", "filter", work, *models, "--unsafe-label", "espresso")
    assert sorted(photo.origin.source for photo in Workshop(work).kept().values()) == ["astronaut.png", "rocket.png"]
    cli(
        "curate",
        "draft",
        work,
        "--model",
        server.model,
        "--tasks",
        "grounding",
        "--detector",
        "facebook/detr-resnet-50",
    )
    (draft,) = map(json.loads, (work / "drafts.jsonl").read_text().splitlines())
    assert list(map(float, draft["fields"]["boxes"].split(","))) == pytest.approx([15, 15, 365, 510], abs=25)
