"""One HTTP endpoint: its address, key and connections.

httpcore is the layer under httpx. It loads in a third of the time, and follows no redirect, so the key
reaches one host.
"""

import re
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cached_property
from urllib.parse import quote, unquote, urlsplit

import httpcore

from reviewbot import __version__
from reviewbot.engines.base import EngineError, Fault
from reviewbot.engines.common import Json, brief, compact, is_loopback

_BROKEN = (httpcore.NetworkError, httpcore.TimeoutException, httpcore.ProtocolError, httpcore.ProxyError)


class Endpoint:
    def __init__(self, base_url: str, key: str, environ: Mapping[str, str]) -> None:
        """Raises `ValueError` for an address that cannot be used."""
        url = urlsplit(base_url.strip())
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("it must start with http:// or https:// and name a host")
        if "@" in url.netloc:
            raise ValueError("it must not hold a user name or password")
        if not base_url.isascii() or not re.fullmatch(r"([\w:-]{1,63}\.)*[\w:-]{0,63}", url.hostname):
            raise ValueError("its host is malformed, or it is not ASCII")
        path = url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._url = url._replace(path=quote(path, safe="/%:@"))
        self._key = key
        self._environ = environ
        self.host = url.netloc
        self.local = is_loopback(url.hostname)

    @cached_property
    def _pool(self) -> httpcore.AsyncConnectionPool:
        return httpcore.AsyncConnectionPool(
            ssl_context=self._tls() if self._url.scheme == "https" else None,
            proxy=self._proxy(),
            max_connections=None,
            keepalive_expiry=4,
        )

    def _tls(self) -> ssl.SSLContext:
        file, folder = (self._environ.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
        try:
            context = ssl.create_default_context(cafile=file, capath=folder)
        except OSError as error:
            message = f"cannot load the certificates in SSL_CERT_FILE: {error.strerror}; correct or unset it"
            raise EngineError(Fault.UNAVAILABLE, message) from None
        if not (file or folder or context.cert_store_stats()["x509_ca"]):
            import certifi  # Some builds of Python, such as python.org's for macOS, find no certificates.

            context.load_verify_locations(certifi.where())
        return context

    def _proxy(self) -> httpcore.Proxy | None:
        def variable(name: str) -> str:
            return self._environ.get(name) or self._environ.get(name.upper(), "")

        address = variable(f"{self._url.scheme}_proxy") or variable("all_proxy")
        if self.local or not address:
            return None
        import urllib.request  # Slow to load, and few users have a proxy.

        if urllib.request.proxy_bypass_environment(self.host, {"no": variable("no_proxy")}):  # type: ignore[attr-defined]
            return None
        try:
            url = urlsplit(address if "://" in address else f"http://{address}")
            if url.scheme in ("http", "https") and url.hostname and address.isascii():
                login = (
                    (unquote(url.username).encode(), unquote(url.password or "").encode())
                    if url.username
                    else None
                )
                return httpcore.Proxy(f"{url.scheme}://{url.netloc.rpartition('@')[2]}", auth=login)
        except ValueError:
            pass
        message = (
            f"the proxy must be an http:// or https:// address; correct it, or add {self.host} to NO_PROXY"
        )
        raise EngineError(Fault.UNAVAILABLE, message)

    @asynccontextmanager
    async def post(self, body: Json) -> AsyncIterator[httpcore.Response]:
        """Only connecting has a time limit here; the runner sets the deadline of a call."""
        headers = [
            ("Host", self.host),
            ("Content-Type", "application/json"),
            ("Accept-Encoding", "identity"),
            ("User-Agent", f"reviewbot/{__version__}"),
        ]
        if self._key:
            headers.append(("Authorization", f"Bearer {self._key}"))
        try:
            async with self._pool.stream(
                "POST",
                self._url.geturl(),
                headers=headers,
                content=compact(body).encode(),
                extensions={"timeout": {"connect": 20}},
            ) as response:
                yield response
        except (*_BROKEN, ssl.SSLError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                message = (
                    f"the certificate of {self.host} is not trusted; name its authority in SSL_CERT_FILE"
                )
                raise EngineError(Fault.UNAVAILABLE, message) from None
            reason = str(error) or type(error).__name__
            message = f"no answer from {self.host} ({reason}); check the address and that the server is up"
            raise EngineError(Fault.BUSY, brief(message)) from None

    def hide_key(self, text: str) -> str:
        """Some servers repeat a key that they refuse. A short one is a placeholder, such as "ollama"."""
        return text.replace(self._key, "[key]") if len(self._key) >= 12 else text

    async def close(self) -> None:
        if "_pool" in self.__dict__:
            await self._pool.aclose()
