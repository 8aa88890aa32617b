import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from reviewbot.github.api.address import Address
from reviewbot.github.api.client import Client, GitHubError
from reviewbot.github.api.login import Login


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.send_response(200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"[]")


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_a_companys_authority_is_trusted_from_the_places_that_openssl_reads(tmp_path, monkeypatch):
    certificate, key = tmp_path / "company.pem", tmp_path / "key"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=company -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    subprocess.run(["openssl", "rehash", tmp_path], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

    def post(**variables):
        with monkeypatch.context() as patch:
            for name, value in ({"no_proxy": "127.0.0.1"} | variables).items():
                patch.setenv(name, str(value))
            login = Login(f"https://127.0.0.1:{server.server_port}", "t0ken", "GH_TOKEN")
            return Client(Address("github.com", "acme", "shop"), login).write("POST", "pulls")

    try:
        assert post(SSL_CERT_FILE=certificate) == post(SSL_CERT_DIR=tmp_path) == []
        assert post(REQUESTS_CA_BUNDLE=certificate) == []
        with pytest.raises(GitHubError) as refused:
            post()
        assert "SSL_CERT_FILE" in refused.value.hint
    finally:
        server.shutdown()
        server.server_close()
