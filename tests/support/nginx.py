"""Real nginx on loopback, with deploy/nginx.conf changed only as an operator would change it."""

import shutil
import socket
import ssl
import subprocess
import time
from contextlib import suppress

from tests.support.needs import ROOT, skip_unless
from tests.support.ports import free_port

# Both logs are on, as in a distribution's own nginx.conf. `spool` is removed once nginx has
# started, so a request that nginx would put in a temporary file fails instead.
_MAIN = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log {folder}/error.log;
events {{}}
http {{
    access_log {folder}/access.log; gzip {gzip};
    client_body_temp_path {folder}/spool; proxy_temp_path {folder}/spool;
    fastcgi_temp_path {folder}/spool; uwsgi_temp_path {folder}/spool; scgi_temp_path {folder}/spool;
    include {folder}/site.conf;
}}
"""


class Nginx:
    def __init__(self, folder, app_port, path="", leave_out=(), gzip="off", second_port=None):
        self._program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
        skip_unless(self._program and shutil.which("openssl"), "nginx or openssl is missing")
        self.folder, self.port, self.plain_port = folder, free_port(), free_port()
        self.origin = f"https://127.0.0.1:{self.port}"
        self.url = self.origin + path
        folder.mkdir()
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        request += " -addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
        subprocess.run(["openssl", *request.split()], cwd=folder, check=True, capture_output=True)
        self.trust = ssl.create_default_context(cafile=folder / "fullchain.pem")
        site = (ROOT / "deploy/nginx.conf").read_text()
        for shipped, ours in {
            "/etc/letsencrypt/live/survey.example.org": str(folder),
            "listen 80;": f"listen 127.0.0.1:{self.plain_port};",
            "listen 443 ": f"listen 127.0.0.1:{self.port} ",
            "127.0.0.1:8000 ": f"127.0.0.1:{app_port} ",
            "location / ": f"location {path}/ ",
            "location ~ ^/": f"location ~ ^{path}/",
            **dict.fromkeys(leave_out, ""),
        }.items():
            assert shipped in site
            site = site.replace(shipped, ours)
        if second_port:
            site = site.replace("# server 127.0.0.1:8001 ", f"server 127.0.0.1:{second_port} ")
        (folder / "site.conf").write_text(site)
        (folder / "nginx.conf").write_text(_MAIN.format(folder=folder, gzip=gzip))

    def __enter__(self):
        options = ["-e", self.folder / "error.log", "-c", self.folder / "nginx.conf"]
        self.process = subprocess.Popen([self._program, *options])
        while self.process.poll() is None:
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
                (self.folder / "spool").rmdir()
                return self
            time.sleep(0.02)
        raise AssertionError(f"nginx did not start:\n{self.logs}")

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.log"))
