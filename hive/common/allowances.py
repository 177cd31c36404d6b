"""How a private address is named as one that Hive may reach."""

from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network
from urllib.parse import urlsplit

# Link-local ranges, and the cloud metadata services that lie outside them.
NEVER = [ip_network(net) for net in ("169.254.0.0/16", "fe80::/10", "fd00:ec2::254", "100.100.100.200")]


@dataclass(frozen=True)
class Allowance:
    """A host, a `host:port` pair or a CIDR range."""

    target: str | IPv4Network | IPv6Network
    port: int | None = None

    @classmethod
    def parse(cls, entry: str) -> "Allowance":
        """Raises ValueError for anything else."""
        if "/" in entry or (entry.count(":") > 1 and "[" not in entry):
            return cls(ip_network(entry, strict=False))
        parts = urlsplit(f"//{entry}")
        if not parts.hostname:
            raise ValueError(f"{entry!r} names no host")
        try:
            return cls(ip_network(parts.hostname), parts.port)
        except ValueError:
            return cls(parts.hostname.rstrip("."), parts.port)

    def covers(self, host: str, address: IPv4Address | IPv6Address, port: int) -> bool:
        if self.port not in (None, port):
            return False
        return (
            host.lower().rstrip(".") == self.target
            if isinstance(self.target, str)
            else address in self.target
        )
