"""An HTTPS connection for PyGithub that also trusts the system's certificate authorities."""

import ssl
import sys
from typing import Any

from github.Requester import HTTPSRequestsConnectionClass
from requests.adapters import HTTPAdapter


def _system_context() -> ssl.SSLContext:
    """The system's authorities, and those in SSL_CERT_FILE and SSL_CERT_DIR. requests adds its bundle."""
    if sys.platform == "darwin":
        import truststore  # macOS keeps them in its keychain, which OpenSSL cannot read.

        context: ssl.SSLContext = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_default_verify_paths()
    return context


class _Adapter(HTTPAdapter):
    def __init__(self) -> None:
        super().__init__()
        self._context = _system_context()

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        """requests calls this for direct connections and for those through a proxy."""
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        return host, {**pool, "ssl_context": self._context}


class SystemTrustConnection(HTTPSRequestsConnectionClass):
    """Makes a company's own authority work as it does for git and gh. It never repeats a request."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.session.mount("https://", _Adapter())
