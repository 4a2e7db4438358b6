"""The web server around the pages: static files, who owns a visit, and what happens at start-up."""

import gc
import hashlib
import os
import re
import secrets
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from types import ModuleType

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hierviz.results.figures.library import PLOTLY_JS, THEME_JS
from hierviz.ui.delivery import repair_delivery

SHELL = str(Path(__file__).with_name("shell.py"))
ASSETS = Path(__file__).with_name("assets")
COOKIE = "hierviz_owner"
COOKIE_SECONDS = 365 * 24 * 3600
LOOPBACK = ("127.0.0.1", "localhost", "::1")

sampler_ready, all_kernels_ready = threading.Event(), threading.Event()


def is_classroom() -> bool:
    """Return whether others can reach the server, directly or through a proxy."""
    return os.environ.get("HIERVIZ_CLASSROOM", "") not in ("", "0") or st.get_option("server.address") not in LOOPBACK


def owner() -> str:
    """Name the visitor's workspace, by a hash, so that a folder's name does not give the cookie away."""
    if not is_classroom():
        return "local"
    cookie = st.context.cookies.get(COOKIE, "")
    if not _is_token(cookie):  # cookies are off, so the workspace lasts as long as the tab's session
        cookie = st.session_state.setdefault("stand-in cookie", secrets.token_hex(16))
    return hashlib.sha256(cookie.encode()).hexdigest()[:32]


def routes() -> list[BaseRoute]:
    base = ("/" + st.get_option("server.baseUrlPath").strip("/")).rstrip("/")
    return [
        Mount(f"{base}/hierviz-assets/plotly", StaticFiles(directory=PLOTLY_JS.parent)),
        Mount(f"{base}/hierviz-assets/figures", _RevalidatedFiles(directory=THEME_JS.parent)),
        Mount(f"{base}/hierviz-assets", _RevalidatedFiles(directory=ASSETS)),
    ]


def middleware() -> list[Middleware]:
    """Set the owner's cookie or, on loopback, which has none, shut out pages from elsewhere by their host name."""
    if is_classroom():
        return [Middleware(_OwnerCookie)]
    return [Middleware(TrustedHostMiddleware, allowed_hosts=[*LOOPBACK, "[::1]"])]


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    repair_delivery()
    threading.Thread(target=_prepare_models, name="hierviz-compiler", daemon=True).start()
    yield


def import_models() -> tuple[ModuleType, ModuleType]:
    """Import the models. Every thread starts here, so that Python makes it wait for the first.

    Two threads that enter SciPy by different modules can each find the other's half imported.
    """
    from hierviz.models import baselines, compiling

    return baselines, compiling


def _prepare_models() -> None:
    """Load the models with the garbage collector off. It would go through their many lasting objects repeatedly."""
    gc.disable()
    try:
        baselines, compiling = import_models()
        gc.freeze()
        gc.enable()
        baselines.ignore_their_warnings()
        compiling.load_for_serving(sampler_ready.set)
    finally:
        gc.enable()
        sampler_ready.set()
        all_kernels_ready.set()


def _is_token(cookie: object) -> bool:
    return isinstance(cookie, str) and bool(re.fullmatch(r"[0-9a-f]{32}", cookie))


class _RevalidatedFiles(StaticFiles):
    """Files that browsers check for changes, so that an upgrade never meets a stale script."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["cache-control"] = "no-cache"
        return response


class _OwnerCookie:
    """Middleware that gives a random cookie to each browser that opens a page without one."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html") or message["status"] == 304:
                    flags = f"Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("set-cookie", f"{COOKIE}={secrets.token_hex(16)}; {flags}")
            await send(message)

        is_new = scope["type"] == "http" and not _is_token(HTTPConnection(scope).cookies.get(COOKIE))
        await self.app(scope, receive, send_with_cookie if is_new else send)
