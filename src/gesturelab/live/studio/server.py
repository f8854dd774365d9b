"""The studio's web server. It answers on loopback, to its own page, and only with its token."""

import io
import logging
import mimetypes
import secrets
import signal
import socket
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any

from flask import Flask, Response, abort, render_template, request, send_file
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
        studio.start()
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the scoring ends too
        print(f"The studio is at http://{LOOPBACK}:{port}/?token={token}", flush=True)
        server.serve_forever()
        studio.close()


def create_app(studio: Studio, token: str, port: int) -> Flask:
    # Windows' registry often types these as plain text, which a browser will not run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    # The token is in the scripts' path, so that it goes with each of their imports.
    app = Flask(__name__, template_folder="static", static_url_path=f"/{token}")
    app.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES
    app.json.sort_keys = False  # type: ignore[attr-defined]
    hosts = [f"{name}:{port}" for name in (LOOPBACK, "localhost")]
    actions, acting = _actions(studio), Lock()

    @app.before_request
    def admit() -> None:
        given = request.args.get("token", request.path.split("/")[1]).encode()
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
        return render_template("studio.html")

    @app.get("/drawing")
    def drawing() -> dict[str, Any]:
        return studio.drawing(request.args.get("take", ""))

    @app.get("/model.zip")
    def model() -> Response:
        return send_file(io.BytesIO(studio.zipped_model()), "application/zip", True, "model.zip")

    @app.post("/<name>")
    def act(name: str) -> dict[str, Any]:
        if name not in actions or not isinstance(arguments := request.get_json(), dict):
            abort(404)
        try:
            with acting:
                actions[name](**arguments)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"{str(fault['loc'][0]).capitalize()}: {fault['msg']}") from None
        return {}

    app.add_url_rule("/state", view_func=studio.state)
    app.add_url_rule("/view", view_func=studio.signal.view)
    app.add_url_rule("/contents", view_func=studio.contents)
    return app


def _actions(studio: Studio) -> dict[str, Callable[..., None]]:
    functions: list[Any] = [
        studio.set_person,
        studio.set_recording,
        studio.set_sensitivity,
        studio.workspace.add_gesture,
        studio.rename_gesture,
        studio.delete_gesture,
        studio.record,
        studio.record_again,
        studio.teach,
        studio.stop_recording,
        studio.move,
        studio.discard,
        studio.workspace.restore,
        studio.train,
        studio.correct,
        studio.find_cameras,
        studio.choose_camera,
    ]
    return {function.__name__: validate_call(function) for function in functions}
