"""Downloads the lead images of RSS and Atom feeds, within limits, and never from the user's own network or files."""

import asyncio
import io
import ipaddress
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

import feedparser
import httpx

from humanscope.dataset_scripts.curation.folder import Origin
from humanscope.dataset_scripts.source import RowError
from humanscope.errors import InputError, brief
from humanscope.io.tables import cell_text
from humanscope.schema.item import label
from humanscope.schema.licenses import license_name

_REDIRECTS = 5
_PORTS = {"http": 80, "https": 443}
_trusted = cache(ssl.create_default_context)
_CARRIES_IPV4 = (ipaddress.ip_network("64:ff9b::/96"), ipaddress.ip_network("::/96"))
DEAD, LOCAL, TOO_LARGE, TOO_SLOW = "dead link", "private address or local file", "too large", "too slow"


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        carried = ipaddress.IPv4Address(ip.packed[-4:]) if any(ip in net for net in _CARRIES_IPV4) else None
        if ip.is_site_local:
            return False
        ip = ip.ipv4_mapped or ip.sixtofour or carried or ip
    return ip.is_global and not ip.is_multicast


@dataclass(frozen=True)
class Fetcher:
    most_bytes: int = 20_000_000
    seconds: float = 30
    allow_local: bool = False

    def get(self, url: str, *, named_by_user: bool = False) -> tuple[bytes, str]:
        """The content, and the address that gave it. A host that the user named may be private."""
        try:
            # httpx times each read alone, which a server that drips bytes never meets. A coroutine can be ended whole.
            return asyncio.run(asyncio.wait_for(self._follow(url, named_by_user), self.seconds))
        except RowError:
            raise
        except TimeoutError as error:
            raise RowError(TOO_SLOW, f"over {self.seconds:g} seconds") from error
        except (OSError, ValueError, httpx.HTTPError, httpx.InvalidURL) as error:
            raise RowError(DEAD, brief(error)) from error

    async def _follow(self, url: str, named_by_user: bool) -> tuple[bytes, str]:
        if urlsplit(url).scheme == "file":
            return self._file(url, self.allow_local or named_by_user), url
        address = httpx.URL(url)
        own_host = address.netloc if named_by_user else None
        for _ in range(_REDIRECTS + 1):
            if address.scheme == "file":
                return self._file(str(address), self.allow_local), str(address)
            *others, last = await _checked_hosts(address, self.allow_local or address.netloc == own_host)
            for host in others:
                with suppress(httpx.ConnectError):
                    content, moved = await self._request(address, host)
                    break
            else:
                content, moved = await self._request(address, last)
            if moved is None:
                return content, str(address)
            address = address.join(moved)
        raise RowError(DEAD, "too many redirects")

    def _file(self, url: str, allowed: bool) -> bytes:
        if not allowed:
            raise RowError(LOCAL, "--allow-local allows it")
        if not (path := Path(url2pathname(urlsplit(url).path))).is_file():
            raise RowError(DEAD, "no such file")
        with path.open("rb") as stream:
            self._check_size(len(content := stream.read(self.most_bytes + 1)))
        return content

    async def _request(self, address: httpx.URL, host: str) -> tuple[bytes, str | None]:
        """The content, or where it has moved. It asks the IP address that was checked: another look-up could differ."""
        # Nothing is unpacked, since a small download could swell past the limit.
        headers = {"Host": address.netloc.decode(), "User-Agent": "humanscope", "Accept-Encoding": "identity"}
        pinned, name = address.copy_with(host=host), {"sni_hostname": address.raw_host.decode()}
        async with (
            httpx.AsyncClient(verify=_trusted(), trust_env=False, timeout=None) as client,
            client.stream("GET", pinned, headers=headers, extensions=name) as response,
        ):
            if response.has_redirect_location:
                return b"", response.headers["Location"]
            if response.status_code != 200:
                raise RowError(DEAD, f"the server answered {response.status_code}")
            self._check_size(int(response.headers.get("Content-Length", 0)))
            content = bytearray()
            async for chunk in response.aiter_raw():
                content += chunk
                self._check_size(len(content))
            return bytes(content), None

    def _check_size(self, size: int) -> None:
        if size > self.most_bytes:
            raise RowError(TOO_LARGE, f"over {self.most_bytes:,} bytes")


async def _checked_hosts(address: httpx.URL, allow_local: bool) -> list[str]:
    """The IP addresses of a web address's host, which must all be public."""
    if address.scheme not in _PORTS or not address.host or not 0 <= (address.port or 0) < 1 << 16:
        raise RowError(DEAD, "not a web address")
    name, port = address.raw_host.decode(), address.port or _PORTS[address.scheme]
    found = await asyncio.get_running_loop().getaddrinfo(name, port, type=socket.SOCK_STREAM)
    hosts = [str(info[4][0]) for info in found]
    if not allow_local and not all(map(is_public, hosts)):
        raise RowError(LOCAL, "--allow-local allows it")
    return hosts


class _Markup(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.images, self.previews, self.words = list[str](), list[str](), list[str]()
        with suppress(AssertionError):
            self.feed(html)
            self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        named = dict(attrs)
        if tag == "img" and (source := named.get("src")):
            self.images.append(source)
        if (named.get("property") or named.get("name")) in ("og:image", "twitter:image"):
            self.previews += filter(None, [named.get("content")])

    def handle_data(self, data: str) -> None:
        self.words += data.split()


def feed_entries(address: str, fetcher: Fetcher) -> Iterator[Origin]:
    """The origin of each entry. `source` is the image's address, or empty if only the entry's page can give one."""
    try:
        content, base = fetcher.get(address, named_by_user=True)
    except RowError as error:
        raise InputError(f"cannot read the feed {address}: {error.reason} ({error}).") from error
    # As a stream: given text, feedparser would open it as an address or a path.
    parsed = feedparser.parse(io.BytesIO(content), resolve_relative_uris=False)
    if not parsed.get("version"):
        raise InputError(f"{address} is neither a folder nor an RSS or Atom feed.")
    for entry in parsed.entries:
        body = " ".join([entry.get("summary", ""), *(part.get("value", "") for part in entry.get("content", ()))])
        markup, when = _Markup(body), entry.get("published_parsed") or entry.get("updated_parsed")
        outlet = entry.get("source", {}).get("title") or parsed.feed.get("title", "")
        yield Origin(
            source=_absolute(base, next(iter([*_media(entry), *markup.images]), "")),
            page=_absolute(base, entry.get("link", "")),
            date=time.strftime("%Y-%m-%d", when) if when else "",
            license=license_name(cell_text(_license(entry) or _license(parsed.feed))),
            credit=cell_text(", ".join(filter(None, (entry.get("credit") or entry.get("author"), outlet)))),
            topic=label(cell_text(next((tag.get("term") for tag in entry.get("tags", ())), None) or outlet)),
            text=cell_text(" ".join([*_Markup(entry.get("title", "")).words, *markup.words])[:2000]),
        )


def preview_image(page: str, fetcher: Fetcher) -> str:
    content, base = fetcher.get(page) if page else (b"", "")
    if not (previews := _Markup(content[:1_000_000].decode("utf-8", "replace")).previews):
        raise RowError("no image", "neither the entry nor its page names one")
    return _absolute(base, previews[0])


def _media(entry: Any) -> list[str]:
    """The addresses of an entry's images, widest first."""
    offered = [
        media
        for media in (*entry.get("media_content", ()), *entry.get("enclosures", ()), *entry.get("media_thumbnail", ()))
        if (media.get("medium") or media.get("type") or "image").startswith("image")
    ]
    offered.sort(key=lambda media: -int(width) if (width := media.get("width", "")[:6]).isdecimal() else 0)
    return [address for media in offered if (address := media.get("url") or media.get("href"))]


def _license(part: Any) -> str:
    linked = (link.get("href") for link in part.get("links", ()) if link.get("rel") == "license")
    return str(next(linked, None) or part.get("media_license", {}).get("href") or part.get("rights", ""))


def _absolute(base: str, link: str) -> str:
    try:
        return cell_text(urljoin(base, link.strip())) if link else ""
    except ValueError:
        return cell_text(link)
