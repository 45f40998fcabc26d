"""What a browser's request says of where it sees the server, and the cookies that it keeps."""

from datetime import timedelta

from aiohttp import hdrs, web
from yarl import URL

from antiphon.agents.errors import AntiphonError
from antiphon.server.api.operations import CONSOLE_HEADER, COOKIE, ROOT
from antiphon.server.database.companies import DEFAULT


def cookie_of(company: str) -> str:
    """Each company has its own, so that one browser can be signed in to several."""
    return COOKIE if company == DEFAULT else f"{COOKIE}-{company}"


def is_console(request: web.Request) -> bool:
    """Another site's page cannot send the header, since the API grants no preflight."""
    return request.headers.get(CONSOLE_HEADER) == "1"


def require_console(request: web.Request) -> None:
    if not is_console(request):
        raise AntiphonError("forbidden", f"Send the header `{CONSOLE_HEADER}: 1`.")


def is_own_page(request: web.Request) -> bool:
    """`SameSite` alone would let in the pages of a neighbouring subdomain or port."""
    return request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")


def root_of(request: web.Request, public: URL | None) -> URL:
    """Where the default company's routes begin, on the host that the browser is at. A proxy may hide all of that."""
    referrer = _url(request.headers.get(hdrs.REFERER))
    page = referrer or _url(request.headers.get(hdrs.ORIGIN))
    seen = page or _url(f"{request.scheme}://{request.host}") or URL("http://localhost")
    at_public = public and f".{seen.host}".endswith(f".{public.host}")
    if public and at_public and (not referrer or referrer.path.startswith(public.path)):
        return (page.origin() if page else public.with_host(str(seen.host))).with_path(public.path.rstrip("/"))
    prefix = request.path.rpartition(f"{ROOT}/")[0]
    return seen.origin().with_path(prefix.rpartition("/c/")[0] if "company" in request.match_info else prefix)


def keep(response: web.StreamResponse, root: URL, name: str, value: str, lasts: timedelta) -> None:
    """With no `Domain`, no other subdomain gets it. Its path takes in `/c/…`, where an owner may act."""
    response.set_cookie(
        name,
        value,
        max_age=round(lasts.total_seconds()),
        path=root.raw_path,
        secure=root.scheme == "https",
        httponly=True,
        samesite="Strict",
    )


def drop(response: web.StreamResponse, root: URL, name: str) -> None:
    keep(response, root, name, "", timedelta())


def _url(text: str | None) -> URL | None:
    try:
        url = URL(text or "")
        return url if url.scheme in ("http", "https") and url.host else None
    except ValueError:
        return None
