"""As much of an editor as it takes to drive `gates server`. Lines and characters count from 0 here."""

import json
import queue
import re
import subprocess
import threading
import time
from pathlib import Path
from urllib.parse import unquote, urlparse

from tests.support import GATES

PATIENCE_SECONDS = 30
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor:
    def __init__(self, root, *, capabilities=None, options=None, command=(*GATES, "server")):
        self.root, self.buffers, self.versions = Path(root), {}, {}
        # By path; the messages that the server has shown; and the requests that it has made.
        self.diagnostics, self.messages, self.requests = {}, [], []
        self._inbox, self._serial = queue.Queue(), 0
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.server = subprocess.Popen(command, cwd=root, start_new_session=True, **pipes)
        self._listener = threading.Thread(target=self._listen)
        self._listener.start()
        params = {
            "rootUri": self.root.as_uri(),
            "capabilities": capabilities or {},
            "initializationOptions": options,
        }
        self.offers = self.ask("initialize", {"processId": None, **params})["capabilities"]
        self.tell("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.kill()
        self._listener.join()
        self.server.__exit__(None, None, None)

    def _listen(self):
        while headers := list(iter(lambda: self.server.stdout.readline().strip(), b"")):
            (length,) = (int(it.split(b":")[1]) for it in headers if it.lower().startswith(b"content-length"))
            self._inbox.put(self.server.stdout.read(length))
        self._inbox.put(None)

    def send(self, body):
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def tell(self, method, params, **more):
        self.send(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode())

    def response_to(self, method, params):
        self._serial += 1
        self.tell(method, params, id=self._serial)
        while (message := self._receive(PATIENCE_SECONDS)).get("id") != self._serial or "method" in message:
            pass
        return message

    def ask(self, method, params):
        return self.response_to(method, params)["result"]

    def _receive(self, seconds):
        body = self._inbox.get(timeout=seconds)
        assert body, "the server has ended"
        message = json.loads(body)
        method, params = message.get("method"), message.get("params")
        if method == "textDocument/publishDiagnostics":
            self.diagnostics[self.path_of(params["uri"])] = params["diagnostics"]
            self.diagnostics = {path: listed for path, listed in self.diagnostics.items() if listed}
        elif method == "window/showMessage":
            self.messages.append(params["message"])
        elif method and "id" in message:
            self.requests.append(message)
            self.send(
                json.dumps(
                    {"jsonrpc": "2.0", "id": message["id"], "result": self._answer(method, params)}
                ).encode()
            )
        return message

    def _answer(self, method, params):
        if method == "workspace/applyEdit":
            self.apply(params["edit"])
        return {"workspace/applyEdit": {"applied": True}, "window/showDocument": {"success": True}}.get(
            method
        )

    def wait_for(self, look, wanted):
        """Takes in messages until `look` gives what is `wanted`."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while look() != wanted and time.monotonic() < deadline:
            try:
                self._receive(0.1)
            except queue.Empty:
                continue
        assert look() == wanted

    def codes(self):
        return {path: [it["code"] for it in listed] for path, listed in self.diagnostics.items()}

    def expect(self, codes):
        self.wait_for(self.codes, codes)

    def uri(self, path):
        return (self.root / path).as_uri()

    def path_of(self, uri):
        return Path(unquote(urlparse(uri).path)).relative_to(self.root).as_posix()

    def file(self, path, **more):
        return {"textDocument": {"uri": self.uri(path), **more}}

    def open(self, *paths):
        for path in paths:
            self.buffers[path], self.versions[path] = (self.root / path).read_bytes().decode("utf-8-sig"), 1
            self.tell(
                "textDocument/didOpen", self.file(path, languageId="text", version=1, text=self.buffers[path])
            )

    def type(self, path, text):
        if path not in self.buffers:
            self.open(path)
        self.buffers[path], self.versions[path] = text, self.versions[path] + 1
        change = {"contentChanges": [{"text": text}]}
        self.tell("textDocument/didChange", self.file(path, version=self.versions[path]) | change)

    def save(self, path):
        (self.root / path).write_bytes(self.buffers[path].encode())
        self.tell("textDocument/didSave", self.file(path))

    def close(self, path):
        del self.buffers[path]
        self.tell("textDocument/didClose", self.file(path))

    def at(self, method, path, line, character, **more):
        position = {"position": {"line": line, "character": character}}
        return self.ask(f"textDocument/{method}", self.file(path) | position | more)

    def actions(self, path, line=0, character=0, end=None, **context):
        """By title."""
        start = {"line": line, "character": character}
        selection = {
            "range": {"start": start, "end": end or start},
            "context": {"diagnostics": [], **context},
        }
        return {
            it["title"]: it for it in self.ask("textDocument/codeAction", self.file(path) | selection) or ()
        }

    def carry_out(self, action):
        if "edit" in action:
            self.apply(action["edit"])
        if command := action.get("command"):
            return self.ask(
                "workspace/executeCommand", {key: command[key] for key in ("command", "arguments")}
            )
        return None

    def apply(self, edit):
        changes = edit.get("changes") or {
            it["textDocument"]["uri"]: it["edits"] for it in edit["documentChanges"]
        }
        for uri, edits in changes.items():
            if (path := self.path_of(uri)) not in self.buffers:
                self.open(path)
            text = self.buffers[path]
            for it in reversed(edits):
                start, end = (self.offset(text, it["range"][side]) for side in ("start", "end"))
                text = text[:start] + it["newText"] + text[end:]
            self.type(path, text)

    def offset(self, text, position):
        codec, unit = CODECS[self.offers["positionEncoding"]]
        start = [0, *(found.end() for found in re.finditer("\r\n?|\n", text))][position["line"]]
        return start + len(text[start:].encode(codec)[: position["character"] * unit].decode(codec))

    def marked(self, path, span):
        """The text in a range."""
        text = self.buffers.get(path) or (self.root / path).read_bytes().decode("utf-8-sig")
        return text[self.offset(text, span["start"]) : self.offset(text, span["end"])]
