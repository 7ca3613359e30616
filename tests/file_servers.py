"""HTTP, FTP and SFTP servers on loopback. Each serves a folder to one user, and yields its URL."""

import base64
import io
import os
import re
import socketserver
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import paramiko
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

USER = "reader"
PASSWORD = "s3cret"
AUTHORIZATION = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


@contextmanager
def _serving(server, scheme):
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        try:
            yield f"{scheme}://{USER}:{PASSWORD}@127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


class WholeFiles(SimpleHTTPRequestHandler):
    """Python's own server, which ignores requests for a range."""

    def send_head(self):
        if self.headers["Authorization"] != AUTHORIZATION:
            return self.send_error(401)
        return self.send_file()

    def send_file(self):
        return super().send_head()

    def log_message(self, *arguments):
        pass


class Ranges(WholeFiles):
    def send_file(self):
        if not self.headers["Range"]:
            return super().send_file()
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        data = Path(self.translate_path(self.path)).read_bytes()[first : last + 1]
        self.send_response(206)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return io.BytesIO(data)


def http(folder, handler=Ranges):
    return _serving(ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)), "http")


@contextmanager
def ftp(folder):
    class Handler(FTPHandler):
        authorizer = DummyAuthorizer()
        auth_failed_timeout = 0

    def serve():
        while not stopped.is_set():
            server.serve_forever(timeout=0.01, blocking=False, handle_exit=False)
        server.close_all()

    Handler.authorizer.add_user(USER, PASSWORD, str(folder))
    server = FTPServer(("127.0.0.1", 0), Handler, ioloop=IOLoop())
    stopped = threading.Event()
    threading.Thread(target=serve, daemon=True).start()
    try:
        yield f"ftp://{USER}:{PASSWORD}@127.0.0.1:{server.address[1]}"
    finally:
        stopped.set()


class _Login(paramiko.ServerInterface):
    def check_auth_password(self, user, password):
        return paramiko.AUTH_SUCCESSFUL if (user, password) == (USER, PASSWORD) else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, channel):
        return paramiko.OPEN_SUCCEEDED


def sftp(folder):
    class Files(paramiko.SFTPServerInterface):
        def list_folder(self, path):
            entries = os.scandir(f"{folder}/{path}")
            return [paramiko.SFTPAttributes.from_stat(os.lstat(entry), entry.name) for entry in entries]

        def stat(self, path):
            if not os.path.exists(f"{folder}/{path}"):
                return paramiko.SFTP_NO_SUCH_FILE
            return paramiko.SFTPAttributes.from_stat(os.stat(f"{folder}/{path}"))

        def open(self, path, flags, attributes):
            handle = paramiko.SFTPHandle()
            handle.readfile = io.BytesIO(Path(f"{folder}/{path}").read_bytes())
            handle.stat = partial(self.stat, path)
            return handle

    class Session(socketserver.BaseRequestHandler):
        def handle(self):
            transport = paramiko.Transport(self.request)
            transport.add_server_key(paramiko.ECDSAKey.generate())
            transport.set_subsystem_handler("sftp", paramiko.SFTPServer, Files)
            transport.start_server(server=_Login())
            transport.join()

    return _serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Session), "sftp")
