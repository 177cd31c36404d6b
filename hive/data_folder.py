"""The folder that holds what a one-machine installation owns."""

import secrets
import tempfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

MAX_SOCKET_PATH = 100  # The kernel's limit is 104 bytes on macOS and 108 on Linux.


def prepare(path: str) -> Path:
    folder = Path(path).expanduser().resolve()
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder


def generated_key(folder: Path) -> str:
    path = folder / "secret_key"
    if not path.exists():
        # Linking a finished file lets processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            path.hardlink_to(draft.name)
    return path.read_text().strip()


def last_port(folder: Path) -> int:
    """The port that `serve` last used, so that other commands print links that work."""
    path = folder / "port"
    return int(path.read_text() or 8000) if path.exists() else 8000


def redis_socket(folder: Path) -> Path:
    path = folder / "redis.sock"
    if len(bytes(path)) <= MAX_SOCKET_PATH:
        return path
    return prepare(f"/tmp/hive-{sha256(bytes(folder)).hexdigest()[:16]}") / "redis.sock"
