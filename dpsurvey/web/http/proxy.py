"""Serving behind a reverse proxy. Unless one is declared, no forwarded header counts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from dpsurvey.errors import InvalidInput

LOOPBACK = "127.0.0.0/8,::1"
_URL = re.compile(
    r"(?P<scheme>https?)://(?P<host>[a-z0-9.-]+|\[[0-9a-f:]+\])(?::(?P<port>[1-9][0-9]{0,4}))?"
    r"(?P<path>(?:/[\w~-][\w.~-]*)*)/?",
    re.ASCII | re.IGNORECASE,
)


@dataclass(frozen=True)
class Proxy:
    """The app's public address, and the networks whose X-Forwarded-For header is believed.

    Links come from the declared address rather than from headers, so no request can alter them.
    """

    scheme: str
    host: str
    path: str
    networks: tuple[IPv4Network | IPv6Network, ...]

    @classmethod
    def parse(cls, public_url: str | None, addresses: str | None = None) -> "Proxy | None":
        if not public_url:
            if addresses:
                raise InvalidInput.at(
                    "proxy_address", "is not enough", remedy="Give {public_url} too."
                )
            return None
        parts = _URL.fullmatch(public_url.strip())
        if not parts or int(parts["port"] or 0) > 65535:
            raise InvalidInput.at(
                "public_url", "must be like https://example.org or https://example.org/surveys"
            )
        try:
            networks = tuple(ip_network(n.strip()) for n in (addresses or LOOPBACK).split(","))
        except ValueError:
            raise InvalidInput.at(
                "proxy_address", "must be addresses or networks, like 10.0.0.5,172.17.0.0/16"
            ) from None
        scheme, host = parts["scheme"].lower(), parts["host"].lower()
        # Browsers leave the default port out of the Referer, which the CSRF check compares.
        if parts["port"] not in (None, {"http": "80", "https": "443"}[scheme]):
            host += f":{parts['port']}"
        return cls(scheme, host, parts["path"], networks)

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.host}{self.path}"

    def in_front_of(self, app: WSGIApplication) -> WSGIApplication:
        @lru_cache(maxsize=64)
        def is_proxy(peer: str) -> bool:
            address = _address(peer)
            return address is not None and any(address in network for network in self.networks)

        def proxied(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            # The proxy added only the last address. The client could have written the others.
            client = _address(environ.get("HTTP_X_FORWARDED_FOR", "").rpartition(",")[2])
            if client is not None and is_proxy(environ.get("REMOTE_ADDR", "")):
                environ["REMOTE_ADDR"] = str(client)
            environ["wsgi.url_scheme"], environ["HTTP_HOST"] = self.scheme, self.host
            environ["SCRIPT_NAME"], path = self.path, environ.get("PATH_INFO", "")
            if f"{path}/".startswith(f"{self.path}/"):
                environ["PATH_INFO"] = path.removeprefix(self.path)
            return app(environ, start_response)

        return proxied


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
