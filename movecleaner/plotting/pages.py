"""What the review page and the light profile share."""

import base64
import hashlib


def script_digest(script: str) -> str:
    """Return the digest by which a page's content policy admits its one script."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
