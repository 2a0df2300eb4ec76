"""As much of the Hugging Face Hub as its client needs to upload and download, on loopback."""

import base64
import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

REPO = "lab/kikitori-toy"
TOKEN = "hf_" + "Planted0" * 4


class Hub(ThreadingHTTPServer):
    """Holds the one repository REPO, once `private` is not None."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.private, self.files, self.large, self.bodies = None, {}, {}, []

    @property
    def commit(self):
        return hashlib.sha1(repr(sorted(self.files.items())).encode()).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content, status=200, **headers):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for key, value in {"Content_Length": len(content), **headers}.items():
            self.send_header(key.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def answer(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub.bodies.append(body)
        if path.startswith("/large/"):  # a signed address, which needs no token
            hub.large[path.removeprefix("/large/")] = body
            self.reply({})
        elif self.headers.get("Authorization") != f"Bearer {TOKEN}":
            self.reply({"error": "Invalid username or password."}, 401)
        elif self.command == "POST":
            self.post(hub, path, body)
        else:
            self.get(hub, path)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def post(self, hub, path, body):
        if path == "/api/repos/create":
            exists = hub.private is not None
            hub.private = hub.private if exists else json.loads(body)["visibility"] == "private"
            self.reply({"url": f"{hub.url}/{REPO}"}, 409 if exists else 200)
        elif path == "/api/validate-yaml":
            self.reply({})
        elif path == f"/api/models/{REPO}/preupload/main":
            files = json.loads(body)["files"]
            for file in files:
                mode = "lfs" if file["path"].endswith(".nemo") else "regular"
                file.update(uploadMode=mode, shouldIgnore=False)
            self.reply({"files": files})
        elif path == f"/{REPO}.git/info/lfs/objects/batch":
            objects = json.loads(body)["objects"]
            for entry in objects:
                entry["actions"] = {"upload": {"href": f"{hub.url}/large/{entry['oid']}"}}
            self.reply({"objects": objects})
        elif path == f"/api/models/{REPO}/commit/main":
            for line in map(json.loads, body.splitlines()):
                key, value = line["key"], line["value"]
                if key == "file":
                    hub.files[value["path"]] = base64.b64decode(value["content"])
                elif key == "lfsFile":
                    hub.files[value["path"]] = hub.large[value["oid"]]
                elif key == "deletedFile":
                    del hub.files[value["path"]]
            commit = hub.commit
            self.reply({"commitUrl": f"{hub.url}/{REPO}/commit/{commit}", "commitOid": commit})
        else:
            self.reply({}, 404)

    def get(self, hub, path):
        tags = {name: hashlib.sha1(content).hexdigest() for name, content in hub.files.items()}
        if path.startswith(f"/api/models/{REPO}/tree/"):
            sizes = {name: len(content) for name, content in hub.files.items()}
            self.reply(
                [{"type": "file", "path": n, "size": sizes[n], "oid": tags[n]} for n in tags]
            )
        elif path.startswith(f"/api/models/{REPO}"):
            names = [{"rfilename": name} for name in hub.files]
            self.reply({"id": REPO, "sha": hub.commit, "private": hub.private, "siblings": names})
        elif (name := path.removeprefix(f"/{REPO}/resolve/{hub.commit}/")) in hub.files:
            self.reply(hub.files[name], ETag=f'"{tags[name]}"', X_Repo_Commit=hub.commit)
        else:
            self.reply({}, 404)
