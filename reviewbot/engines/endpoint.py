"""The HTTP connection to one model service. Redirects are not followed, so the key reaches one host only."""

import re
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import certifi
import httpx

from reviewbot import __version__
from reviewbot.engines.base import EngineError, Fault
from reviewbot.engines.common import Json, brief, compact, is_loopback

# Only connecting has a time limit here, because the runner sets the deadline of a call.
_TIMEOUT = httpx.Timeout(None, connect=20)
_LIMITS = httpx.Limits(max_connections=None, keepalive_expiry=4)
# A shorter key is a placeholder, such as "ollama".
_MIN_KEY_LENGTH = 12


class Endpoint:
    """Posts under one base URL. Proxies and certificates come from `environ`, not `os.environ`."""

    def __init__(self, base_url: str, key: str, environ: Mapping[str, str]) -> None:
        """Raises `ValueError` for an address that cannot be used."""
        url = urlsplit(base_url.strip())
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("it must start with http:// or https:// and name a host")
        if "@" in url.netloc:
            raise ValueError("it must not hold a user name or password")
        if not base_url.isascii() or not re.fullmatch(r"([\w:-]{1,63}\.)*[\w:-]{0,63}", url.hostname):
            raise ValueError("its host is malformed, or it is not ASCII")
        path = url.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses") + "/"
        try:
            self._url = httpx.URL(url._replace(path=path).geturl())
        except httpx.InvalidURL as error:
            raise ValueError(f"it is malformed ({error})") from None
        self._key = key
        self._environ = environ
        self._client: httpx.AsyncClient | None = None
        self._has_answered = False
        self.host = url.netloc
        self.is_openai = f".{url.hostname}".endswith((".api.openai.com", ".openai.azure.com"))

    @asynccontextmanager
    async def post(self, path: str, body: Json) -> AsyncIterator[httpx.Response]:
        """Yields the response before its body is read. A network failure raises `EngineError`."""
        self._client = self._client or self._new_client()
        folder, mark, query = self._url.raw_path.partition(b"?")
        url = self._url.copy_with(raw_path=folder + path.encode() + mark + query)
        try:
            async with aclosing(await self._send(self._client, url, compact(body))) as response:
                self._has_answered = True
                yield response
        except (httpx.TransportError, ssl.SSLError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                message = (
                    f"the certificate of {self.host} is not trusted; name its authority in SSL_CERT_FILE"
                )
                raise EngineError(Fault.UNAVAILABLE, message) from None
            reason = str(error) or type(error).__name__
            message = f"no answer from {self.host} ({reason}); check the address and that the server is up"
            unreachable = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise EngineError(Fault.BUSY, brief(message), unreachable=unreachable) from None

    async def _send(self, client: httpx.AsyncClient, url: httpx.URL, content: str) -> httpx.Response:
        request = client.build_request("POST", url, content=content)
        if self._has_answered:
            # llama.cpp closes a connection after a stream without saying so, just as the next round uses it.
            with suppress(httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
                return await client.send(request, stream=True)
        return await client.send(request, stream=True)

    def hide_key(self, text: str) -> str:
        """Removes the key from a server's message. Some servers repeat a key that they refuse."""
        return text.replace(self._key, "[key]") if len(self._key) >= _MIN_KEY_LENGTH else text

    async def close(self) -> None:
        if client := self._client:
            self._client = None
            await client.aclose()

    def _new_client(self) -> httpx.AsyncClient:
        headers = {
            "Content-Type": "application/json",
            "Accept-Encoding": "identity",
            "User-Agent": f"reviewbot/{__version__}",
        }
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        transport = httpx.AsyncHTTPTransport(verify=self._tls(), proxy=self._proxy(), limits=_LIMITS)
        return httpx.AsyncClient(transport=transport, headers=headers, timeout=_TIMEOUT, trust_env=False)

    def _tls(self) -> ssl.SSLContext:
        """Trusts the system's certificates, which include a company's own. httpx's bundle does not."""
        if self._url.scheme == "http":
            return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Loading unused certificates would be slow.
        file, folder = (self._environ.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
        try:
            context = ssl.create_default_context(cafile=file, capath=folder)
        except OSError as error:
            message = f"cannot load the certificates in SSL_CERT_FILE: {error.strerror}; correct or unset it"
            raise EngineError(Fault.UNAVAILABLE, message) from None
        if not (file or folder or context.cert_store_stats()["x509_ca"]):
            # Some builds of Python, such as python.org's for macOS, find no certificates.
            context.load_verify_locations(certifi.where())
        return context

    def _proxy(self) -> httpx.Proxy | None:
        def variable(name: str) -> str:
            return self._environ.get(name) or self._environ.get(name.upper(), "")

        address = variable(f"{self._url.scheme}_proxy") or variable("all_proxy")
        exempt = proxy_bypass_environment(self.host, {"no": variable("no_proxy")})
        if not address or exempt or is_loopback(self._url.host):
            return None
        with suppress(ValueError, httpx.InvalidURL):
            proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
            if proxy.url.scheme in ("http", "https") and proxy.url.host:
                return proxy
        message = (
            f"the proxy must be an http:// or https:// address; correct it, or add {self.host} to NO_PROXY"
        )
        raise EngineError(Fault.UNAVAILABLE, message)
