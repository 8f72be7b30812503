"""On the path of test subprocesses: keeps them on loopback, and notes each other host that they ask for.

With SUPPLY_DOWNLOADS set, it also answers the request that stock lighteval makes at start-up.
"""

import os
import socket
import sys
from types import SimpleNamespace


def guard(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", "localhost", b"127.0.0.1", None):
        print(f"BLOCKED HOST {arguments[0]}", file=sys.stderr)
        raise socket.gaierror(socket.EAI_NONAME, "tests stay on loopback")


sys.addaudithook(guard)

if os.environ.get("SUPPLY_DOWNLOADS"):
    import requests

    stock = requests.get
    nothing = SimpleNamespace(status_code=204)
    requests.get = lambda url, **options: nothing if url.endswith("tinyBenchmarks.pkl") else stock(url, **options)
