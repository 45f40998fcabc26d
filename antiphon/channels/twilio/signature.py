"""Checks `X-Twilio-Signature`."""

import base64
import hmac
from collections.abc import Iterable

from yarl import URL


def is_signed(signature: str, auth_token: str, url: URL, form: Iterable[tuple[str, str]] = ()) -> bool:
    """Twilio signs the URL as it was configured, which may or may not have had a port or, for a stream, a last `/`."""
    fields = "".join(name + value for name, value in sorted(set(form)))
    host = url.host_subcomponent
    tails = [url.raw_path_qs, f"{url.raw_path_qs}/"] if url.scheme in ("ws", "wss") else [url.raw_path_qs]
    texts = [f"{url.scheme}://{place}{tail}{fields}" for place in (host, f"{host}:{url.port}") for tail in tails]
    digests = [hmac.digest(auth_token.encode(), text.encode(errors="replace"), "sha1") for text in texts]
    return any(hmac.compare_digest(base64.b64encode(each), signature.encode(errors="replace")) for each in digests)
