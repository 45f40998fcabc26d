"""A real OpenID Connect provider on loopback: oidc-provider-mock, made to insist on PKCE too."""

import contextlib
import re
import threading
from importlib.metadata import version

import flask
import oidc_provider_mock
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from oidc_provider_mock._app import OpenIDCode, storage
from werkzeug.serving import make_server
from yarl import URL

if version("oidc-provider-mock").startswith("0.3."):
    # Its last release for Python 3.11 uses names that Authlib 1.10 no longer has.
    FlaskOAuth2Request.redirect_uri = property(lambda request: request.payload.redirect_uri)
    FlaskOAuth2Request.data = property(lambda request: request.payload.data)
    OpenIDCode.get_client_claims = lambda *_: {"iss": flask.request.host_url.rstrip("/")}
    OpenIDCode.resolve_client_private_key = lambda *_: storage.jwk.as_dict(is_private=True)

CLIENT = {"client_id": "console", "client_secret": "secret"}


def verified(email, **more):
    return {"email": email, "email_verified": True} | more


@contextlib.contextmanager
def providing(**people):
    """Yields the issuer. It is at `localhost`, which to a browser is another site than 127.0.0.1."""
    users = [oidc_provider_mock.User(sub=name, claims=claims) for name, claims in people.items()]
    app, challenges = oidc_provider_mock.app(user_claims=users), {}

    @app.after_request
    def remember_challenge(response):
        if code := URL(response.location or "").query.get("code"):
            challenges[code] = flask.request.args["code_challenge"]
        return response

    @app.after_request
    def drop_outside_styles(response):
        if response.mimetype == "text/html":
            response.data = re.sub(rb"<link[^>]*>", b"", response.data)
        return response

    @app.before_request
    def check_verifier():
        form = flask.request.form
        if "code" in form and challenges.get(form["code"]) != create_s256_code_challenge(form["code_verifier"]):
            return {"error": "invalid_grant"}, 400
        return None

    @app.get("/info")
    def answer_as_yandex():
        scheme, token = flask.request.headers["Authorization"].split()
        claims = app.test_client().get("/userinfo", headers={"Authorization": f"Bearer {token}"}).json
        assert scheme == "OAuth"
        return {"id": claims["sub"], "default_email": claims["address_at_yandex"], "real_name": "Имя"}

    server = make_server("localhost", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    yield f"http://localhost:{server.server_port}"
    server.shutdown()
    server.server_close()
