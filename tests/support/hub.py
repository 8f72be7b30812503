"""A stand-in for the Hub on loopback, with the routes that huggingface-hub, datasets and evaluate call.

Parquet takes the large-file path: Xet where hf-xet is installed, else Git LFS, whole or in parts.
"""

import base64
import hashlib
import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from support import xet

TOKEN = "hf_invented"
PART = 100_000
API = r"/api/(dataset|space|model)s/([^/]+/[^/]+)"


@dataclass
class Repo:
    private: bool
    files: dict = field(default_factory=lambda: {".gitattributes": b""})
    commits: int = 0

    @property
    def sha(self):
        return hashlib.sha1(repr([self.commits, *self.files]).encode()).hexdigest()


def oid(path, data):
    if path.endswith(".parquet"):
        return hashlib.sha256(data).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle_any(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        self.body = self.read_body()
        hub.requests.append(f"{self.command} {path}")
        if hub.broken and re.search(hub.broken, path):
            return self.reply(409, {"error": "scripted fault"})
        for pattern, route in ROUTES:
            if match := re.fullmatch(pattern, f"{self.command} {path}"):
                try:
                    return self.reply(*route(self, *match.groups()))
                except PermissionError:
                    return self.reply(401, {"error": "Invalid credentials"}, {"X-Error-Code": "RepoNotFound"})
        return self.reply(404, {"error": "not found"}, {"X-Error-Code": "EntryNotFound"})

    do_GET = do_HEAD = do_POST = do_PUT = handle_any

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def reply(self, status, body=b"", headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "Content-Type": "application/json", **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, *arguments):
        pass

    def repo(self, kind, name, *, write=False):
        found = self.server.repos.get((kind or "model", name))
        if not found or ((write or found.private) and self.headers["Authorization"] != f"Bearer {TOKEN}"):
            raise PermissionError
        return found

    def create(self):
        asked = json.loads(self.body)
        kind, name = asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            raise PermissionError
        existed = (kind, name) in self.server.repos
        self.server.repos.setdefault((kind, name), Repo(asked.get("private") or asked.get("visibility") == "private"))
        return 409 if existed else 200, {"url": f"{self.server.url}/{kind}s/{name}"}

    def settings(self, kind, name):
        asked = json.loads(self.body)
        self.repo(kind, name, write=True).private = asked.get("private") or asked.get("visibility") == "private"
        return 200, {}

    def info(self, kind, name):
        repo = self.repo(kind, name)
        return 200, {
            "id": name,
            "sha": repo.sha,
            "private": repo.private,
            "siblings": [{"rfilename": f} for f in repo.files],
        }

    def entries(self, kind, name):
        files = self.repo(kind, name).files
        folders = {path.rpartition("/")[0] for path in files} - {""}
        return [{"type": "directory", "path": path, "oid": "0"} for path in folders] + [
            {"type": "file", "path": path, "size": len(data), "oid": oid(path, data)} for path, data in files.items()
        ]

    def tree(self, kind, name, folder):
        deep, folder = "recursive=true" in self.path.lower(), (folder or "").strip("/")
        inside = [entry for entry in self.entries(kind, name) if not folder or entry["path"].startswith(f"{folder}/")]
        if not inside:
            return 404, {"error": "not found"}, {"X-Error-Code": "EntryNotFound"}
        return 200, [entry for entry in inside if deep or entry["path"].rpartition("/")[0] == folder]

    def paths_info(self, kind, name):
        return 200, [entry for entry in self.entries(kind, name) if entry["path"] in unquote(self.body.decode())]

    def resolve(self, kind, name, revision, path):
        repo = self.repo(kind, name)
        if path not in repo.files or revision not in ("main", repo.sha):
            return 404, {"error": "not found"}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": repo.sha}
        data = repo.files[path]
        headers = {"X-Repo-Commit": repo.sha, "ETag": f'"{oid(path, data)}"', "Accept-Ranges": "bytes"}
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or ""):
            return 206, data[int(wanted[1]) : int(wanted[2] or len(data)) + 1], headers
        return 200, data, headers

    def preupload(self, kind, name):
        files = self.repo(kind, name, write=True).files
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = [
            {"path": path, "uploadMode": "lfs" if path.endswith(".parquet") else "regular", "shouldIgnore": False}
            | ({"oid": oid(path, files[path])} if path in files else {})
            for path in paths
        ]
        return 200, {"files": modes}

    def commit(self, kind, name):
        repo = self.repo(kind, name, write=True)
        files = dict(repo.files)
        for change in map(json.loads, self.body.splitlines()):
            value = change["value"]
            if change["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif change["key"] == "lfsFile":
                files[value["path"]] = self.server.blobs[value["oid"]]
            elif change["key"] == "deletedFile":
                del files[value["path"]]
        repo.files, repo.commits = files, repo.commits + 1
        return 200, {"commitUrl": f"{self.server.url}/{kind}s/{name}/commit/{repo.sha}", "commitOid": repo.sha}

    def lfs_batch(self):
        objects = json.loads(self.body)["objects"]
        for wanted in objects:
            if wanted["oid"] not in self.server.blobs:
                href, parts = f"{self.server.url}/lfs/{wanted['oid']}", range(1, -(-wanted["size"] // PART) + 1)
                header = (
                    {"chunk_size": PART} | {str(part): f"{href}/{part}" for part in parts} if len(parts) > 1 else {}
                )
                wanted["actions"] = {"upload": {"href": href, "header": header}}
        return 200, {"objects": objects}

    def lfs_upload(self, name, part):
        if part:
            self.server.parts[name, int(part)] = self.body
        elif self.command == "POST":
            self.server.keep(b"".join(self.server.parts[name, p["partNumber"]] for p in json.loads(self.body)["parts"]))
        else:
            self.server.keep(self.body)
        return 200, {}, {"ETag": "part"}

    def xet_token(self, kind, name):
        self.repo(kind, name, write=True)
        url, expiry = self.server.url, int(time.time()) + 3600
        headers = {"X-Xet-Cas-Url": url, "X-Xet-Access-Token": "xet", "X-Xet-Token-Expiration": expiry}
        return 200, {"casUrl": url, "accessToken": "xet", "exp": expiry}, headers

    def xorb(self, name):
        self.server.xorbs[name] = xet.chunks_of(self.body)
        return 200, {"was_inserted": True}

    def shard(self):
        for data in xet.files_of(self.body, self.server.xorbs):
            self.server.keep(data)
        return 200, {"result": 1}


ROUTES = [
    ("POST /api/repos/create", Handler.create),
    ("POST /api/validate-yaml", lambda handler: (200, {})),
    (f"PUT {API}/settings", Handler.settings),
    (f"GET {API}(?:/revision/[^/]+)?", Handler.info),
    (f"GET {API}/tree/[^/]+(/.*)?", Handler.tree),
    (f"POST {API}/paths-info/.+", Handler.paths_info),
    (f"POST {API}/preupload/main", Handler.preupload),
    (f"POST {API}/commit/main", Handler.commit),
    (f"GET {API}/xet-write-token/main", Handler.xet_token),
    (r"(?:GET|HEAD) /(?:(dataset|space)s/)?([^/]+/[^/]+)/resolve/([^/]+)/(.+)", Handler.resolve),
    (r"POST .+\.git/info/lfs/objects/batch", Handler.lfs_batch),
    (r"(?:PUT|POST) /lfs/(\w+)(?:/(\d+))?", Handler.lfs_upload),
    (r"POST /v1/xorbs/default/(\w+)", Handler.xorb),
    (r"POST (?:/v1)?/shards", Handler.shard),
]


class Hub(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.parts, self.xorbs, self.requests, self.broken = {}, {}, {}, {}, [], None

    def keep(self, data):
        self.blobs[hashlib.sha256(data).hexdigest()] = data

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
