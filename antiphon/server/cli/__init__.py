"""The `antiphon` command. Each command imports the server only when it runs, so that `check` starts quickly."""

import functools
import gc
import json
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from antiphon.agents.app.definition import App
from antiphon.agents.app.file import load_app, warnings_in
from antiphon.agents.errors import AntiphonError
from antiphon.server.catalogue.definition import Language
from antiphon.server.monitoring import logs

_Command = Callable[..., None]
_BUNDLED = Path(__file__).with_name("apps")
_FILE = click.Path(path_type=Path)


def _flag(name: str, text: str, **options: Any) -> Callable[[_Command], _Command]:
    variable = f"ANTIPHON_{name.upper().replace('-', '_')}"
    return click.option(f"--{name}", envvar=variable, help=text, show_default=True, show_envvar=True, **options)


_host = _flag("host", "The address to listen on.", default="127.0.0.1")
_port = _flag("port", "The port to listen on; 0 picks a free one.", default=8080, type=click.IntRange(0, 65535))
_db = _flag("db", "sqlite:///PATH or postgresql://…", default="sqlite:///antiphon.db", metavar="URL")
_log_format = _flag("log-format", "Of the log, on standard error.", default="text", type=click.Choice(logs.FORMATS))
_log_level = _flag("log-level", "The least that is logged.", default="warning", type=click.Choice(logs.LEVELS, False))


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except AntiphonError as error:
            click.echo(error.message, err=True)
            context.exit(1)


@click.group(cls=_Commands)
@click.version_option(package_name="antiphon")
def main() -> None:
    """Conversations with LLM agents, by voice and by text."""
    # At 700, importing the server makes several full collections, and what a turn makes brings on more.
    gc.set_threshold(10_000)
    if click.get_current_context().invoked_subcommand not in ("serve", "demo"):
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)


@main.command()
@click.argument("apps", nargs=-1, type=_FILE, metavar="[APP.yaml]...")
@_host
@_port
@_db
@_flag("public-url", "The address at which others reach the server, if it is behind a proxy.", metavar="URL")
@_flag("node-url", "The address at which other nodes reach this one, if they cannot find it.", metavar="URL")
@_flag("config", "The host's settings.", type=_FILE, metavar="server.yaml")
@_log_format
@_log_level
def serve(apps: tuple[Path, ...], log_format: str, log_level: str, **flags: Any) -> None:
    """Serve apps until stopped. With none named, serve app.yaml if it is there.

    Those that were made in the console are always served.
    """
    logs.set_up(log_format, log_level, flags["db"])
    loaded = [load_app(path) for path in apps or filter(Path.exists, [Path("app.yaml")])]
    from antiphon.server.cli import serving

    serving.serve(loaded, **flags)


@main.command()
@_host
@_port
@_db
@_log_format
@_log_level
def demo(host: str, port: int, db: str, log_format: str, log_level: str) -> None:
    """Serve the bundled example, on the embedded model or on OPENAI_BASE_URL, OPENAI_API_KEY and OPENAI_MODEL."""
    logs.set_up(log_format, log_level, db)
    from antiphon.server.cli import demonstration, serving

    app = demonstration.with_chosen_model(load_app(_BUNDLED / "demo" / "app.yaml"))
    serving.serve([app], host=host, port=port, db=db, first=lambda: demonstration.download(app))


@main.command()
@click.argument("apps", nargs=-1, required=True, type=_FILE, metavar="APP.yaml...")
def check(apps: tuple[Path, ...]) -> None:
    """Report each mistake in an app with its line and the fix."""
    mistakes = []
    for path in apps:
        try:
            app = load_app(path)
        except AntiphonError as error:
            mistakes.append(error.message)
        else:
            for warning in warnings_in(path):
                click.echo(warning, err=True)
            click.echo(f"{path}: `{app.name}` is valid")
    if mistakes:
        raise AntiphonError("bad_settings", "\n".join(mistakes))


@main.command()
@click.argument("folder", type=_FILE, required=False, metavar="[DIR]")
@click.option("--template", metavar="NAME", help="A ready-made app. DIR is by default its name.")
@click.option("--language", type=click.Choice(["en", "ru"], case_sensitive=False), help="The app's language.")
@click.option("--set", "given", multiple=True, metavar="NAME=VALUE", help="One of the template's constants.")
@click.option("--defaults", is_flag=True, help="Ask nothing, as when there is no terminal.")
def init(
    folder: Path | None, template: str | None, language: Language | None, given: tuple[str, ...], defaults: bool
) -> None:
    """Write a new app to start from. With no arguments, list the templates."""
    from antiphon.server.cli import creating

    if not all("=" in each for each in given):
        raise click.UsageError("--set takes NAME=VALUE, in quotes if it has spaces.")
    if template is not None:
        typed = {name.strip(): value for name, _, value in (each.partition("=") for each in given)}
        asking = not defaults and sys.stdin is not None and sys.stdin.isatty()
        creating.create_from(template, folder, _schema(), language, typed, asking=asking)
    elif folder and not (language or given):
        creating.create_blank(folder, _schema())
    else:
        needed = "--language and --set go with --template NAME." if folder else "Give DIR, or --template NAME."
        raise click.UsageError(f"{needed} {creating.list_of_templates(language)}")


@main.command()
@click.argument("app", metavar="APP.yaml|URL")
@_flag("db", "With a file: where to keep the conversation; by default nowhere.", metavar="URL")
@_flag("session", "The id of a session to carry on with.", metavar="ID")
@_flag("token", "With a URL: that session's token.", metavar="TOKEN")
@_flag("user-token", "With a URL: a signed token that says who the user is.", metavar="JWT")
def chat(app: str, db: str | None, session: str | None, token: str | None, user_token: str | None) -> None:
    """Talk in the terminal to an app's file, or to an app on a server, such as https://example.com/apps/bank/."""
    remote = "://" in app
    for name in ["db"] if remote else ["token", "user_token"]:
        if click.get_current_context().get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} does not go with a {'URL' if remote else 'file'}.")
    loaded = None if remote else load_app(Path(app))
    from antiphon.server.cli import chatting

    if loaded:
        chatting.chat(loaded, db, session)
    else:
        chatting.chat_remotely(app, session, token, user_token)


@main.command()
@click.argument("app", type=_FILE, metavar="APP.yaml")
@click.argument("cases", nargs=-1, required=True, type=_FILE, metavar="CASES...")
def test(app: Path, cases: tuple[Path, ...]) -> None:
    """Run the conversations in those YAML files or folders against an app, and exit 1 if any fails."""
    from antiphon.server.cases.files import load_cases

    loaded = load_app(app)
    filed = load_cases(cases, loaded, app)
    from antiphon.server.cli import testing

    if not testing.all_pass(loaded, filed):
        raise SystemExit(1)


@main.command("set-up-link")
@_db
@_flag("public-url", "The address at which you reach the server.", default="http://127.0.0.1:8080", metavar="URL")
def set_up_link(db: str, public_url: str) -> None:
    """Print a one-time link that makes an owner of the console, or gives one a new password."""
    from antiphon.server.cli import recovering

    click.echo(recovering.set_up_link(db, public_url))


@main.command("forget-key")
@_db
@click.confirmation_option(prompt="Earlier approvals will no longer verify against the published keys. Go on?")
def forget_key(db: str) -> None:
    """Let a database open again when the key to its secrets is lost."""
    from antiphon.server.cli import recovering

    if recovering.forget_key(db):
        click.echo("The server can start, and will make new signing keys. Type the secret variables in again.")
    else:
        click.echo("The server can start as it is, so nothing was forgotten.")


@main.command()
@click.argument("of", type=click.Choice(["app", "protocol"]), default="app")
def schema(of: str) -> None:
    """Print the JSON Schema of an app file, for editors, or of the WebSocket's frames."""
    from antiphon.channels import wire

    click.echo(_schema() if of == "app" else json.dumps(wire.json_schema(), indent=2))


@functools.cache
def _schema() -> str:
    return json.dumps(App.model_json_schema(), indent=2)
