"""The studio's web server. It answers on loopback, to its own page, and only with its token."""

import logging
import secrets
import socket
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any

from flask import Flask, Response, abort, render_template, request
from pydantic import ValidationError, validate_call
from werkzeug.serving import make_server

from gesturelab.core.errors import InputError, describe
from gesturelab.live.sources import LOOPBACK, Source
from gesturelab.live.studio.studio import Studio

MOST_REQUEST_BYTES = 2**16
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; frame-ancestors 'none'; form-action 'none'; base-uri 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def serve(folder: Path, source: Source, port: int) -> None:
    """Runs until it is interrupted."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError):
        raise InputError(f"port {port} is in use or no port: name another, or none") from None
    with listener:
        studio, token = Studio(folder, source), secrets.token_urlsafe(24)
        port = listener.getsockname()[1]
        logging.getLogger("werkzeug").setLevel(logging.ERROR)  # each line would hold the token
        app = create_app(studio, token, port)
        server = make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        studio.signal.start()
        print(f"The studio is at http://{LOOPBACK}:{port}/?token={token}", flush=True)
        server.serve_forever()
        studio.signal.feed.close()


def create_app(studio: Studio, token: str, port: int) -> Flask:
    app = Flask(__name__, template_folder="static")
    app.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES
    app.json.sort_keys = False  # type: ignore[attr-defined]
    hosts = [f"{name}:{port}" for name in (LOOPBACK, "localhost")]
    actions, acting = _actions(studio), Lock()

    @app.before_request
    def admit() -> None:
        given = request.args.get("token", "").encode()
        is_own = request.host in hosts and request.origin in (None, f"http://{request.host}")
        if not (is_own and secrets.compare_digest(given, token.encode())):
            abort(403, "Open the address that `gesturelab studio` printed.")

    @app.after_request
    def secure(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> tuple[dict[str, Any], int]:
        return {"error": describe(error)}, 400

    @app.get("/")
    def page() -> str:
        return render_template("studio.html", token=token)

    @app.get("/picture")
    def picture() -> dict[str, str]:
        return studio.picture(request.args.get("take", ""))

    @app.post("/<name>")
    def act(name: str) -> dict[str, Any]:
        if name not in actions or not isinstance(arguments := request.get_json(), dict):
            abort(404)
        try:
            with acting:
                actions[name](**arguments)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"{fault['loc'][0]}: {fault['msg']}") from None
        return {}

    app.add_url_rule("/state", view_func=studio.state)
    app.add_url_rule("/contents", view_func=studio.contents)
    return app


def _actions(studio: Studio) -> dict[str, Callable[..., None]]:
    workspace = studio.workspace

    def discard(take: str) -> None:
        studio.check_idle()
        workspace.discard(take)

    def restore(take: str) -> None:
        studio.check_idle()
        workspace.restore(take)

    functions: list[Any] = [workspace.set_person, workspace.add_gesture, workspace.remove_gesture]
    functions += [studio.record, studio.stop_recording, discard, restore, studio.train]
    functions += [studio.start_trial, studio.stop_trial, studio.correct]
    return {function.__name__: validate_call(function) for function in functions}
