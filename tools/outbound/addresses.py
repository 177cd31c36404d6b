"""The one check on where Hive connects."""

import socket
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from django.conf import settings

from hive.common.allowances import NEVER, Allowance
from tools.errors import CallError

CARRIES_IPV4 = [IPv6Network("::ffff:0:0/96"), IPv6Network("64:ff9b::/96")]


@dataclass(frozen=True)
class AddressPolicy:
    """Equal policies allow the same connections, so a pool of connections may be keyed by one."""

    allowances: frozenset[Allowance]

    @classmethod
    def allowing(cls, private_hosts: Iterable[str]) -> "AddressPolicy":
        """The policy of a workspace with these `private_hosts`."""
        return cls(frozenset(map(Allowance.parse, [*settings.HIVE_PRIVATE_HOSTS, *private_hosts])))

    def resolve(self, host: str, port: int) -> list[str]:
        """The allowed addresses of `host`. Connect to one of these, and never to the name."""
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            message = f"The host {host} was not found. Check its spelling."
            raise CallError("upstream_error", message, reason="host not found") from None
        return self.choose(host, port, list(dict.fromkeys(str(entry[4][0]) for entry in found)))

    def choose(self, host: str, port: int, addresses: list[str]) -> list[str]:
        possible = [text for text in addresses if not _is_forbidden(_unwrap(text))]
        if not possible:
            raise CallError(
                "blocked_host", f"{host} is a link-local or reserved address, which Hive never calls."
            )
        allowed = [text for text in possible if self._allows(host, _unwrap(text), port)]
        if not allowed:
            entry = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
            raise CallError(
                "blocked_host",
                f"{entry} is a private address. The operator of this Hive can allow it for the workspace.",
                metadata={"blocked_host": entry},
            )
        return allowed

    def _allows(self, host: str, address: IPv4Address | IPv6Address, port: int) -> bool:
        return is_public(address) or any(entry.covers(host, address, port) for entry in self.allowances)


def is_public(address: IPv4Address | IPv6Address) -> bool:
    return address.is_global and not (isinstance(address, IPv6Address) and address.is_site_local)


def _unwrap(text: str) -> IPv4Address | IPv6Address:
    """An IPv6 address that carries an IPv4 one is judged as that one."""
    address = ip_address(text)
    if not isinstance(address, IPv6Address):
        return address
    if any(address in network for network in CARRIES_IPV4):
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.sixtofour or address


def _is_forbidden(address: IPv4Address | IPv6Address) -> bool:
    unusable = (
        address.is_unspecified or address.is_multicast or (address.is_reserved and not address.is_loopback)
    )
    return unusable or any(address in network for network in NEVER)
