"""Signatures in the Standard Webhooks format, for webhook tools and alerts."""

import hmac
import time
from base64 import b64decode, b64encode


def signature_headers(
    secret: str, message_id: str, body: bytes, *, at: float | None = None
) -> dict[str, str]:
    """`whsec_` marks a key written in base64. Any other secret is the key as it stands.

    Raises ValueError if what follows `whsec_` is not base64.
    """
    key = secret.encode()
    if secret.startswith("whsec_"):
        key = b64decode(secret.removeprefix("whsec_").rstrip("=") + "==")
    timestamp = str(int(time.time() if at is None else at))
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{b64encode(digest).decode()}",
    }
