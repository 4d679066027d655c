"""Runs the example casino and a Redfelt for it, both on loopback, until Ctrl-C."""

import logging
import secrets
import signal
from contextlib import suppress
from pathlib import Path

import click
from flask import Flask
from werkzeug.serving import make_server

from examples.casino import redfelt, site
from examples.casino.wallet import Wallet


@click.command(context_settings={"show_default": True})
@click.option("--port", type=click.IntRange(0, 65535), default=8080, help="0 picks a free one.")
@click.option("--data-dir", type=click.Path(file_okay=False), default=".redfelt-example")
def main(port: int, data_dir: str) -> None:
    """Run a small casino's site and wallet, and a Redfelt that plays from that wallet."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as Ctrl-C does
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    folder = Path(data_dir)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    app = Flask(site.__name__)
    server = make_server("127.0.0.1", port, app, threaded=True)
    # To a browser, localhost and 127.0.0.1 are different sites, as yours and Redfelt's may be.
    origin, secret = f"http://localhost:{server.port}", secrets.token_hex()
    settings = {
        "REDFELT_WALLET_URL": f"http://127.0.0.1:{server.port}/wallet",
        "REDFELT_WALLET_SECRET": secret,
        "REDFELT_FRAME_ORIGINS": origin,
    }
    with suppress(KeyboardInterrupt), redfelt.running(folder, settings) as games:
        site.open_tables(games)
        site.add_routes(app, origin, games, Wallet(folder / "wallet.sqlite"), secret)
        click.echo(f"The example casino is at {origin}")
        click.echo(f"Redfelt's back office is at {games.url}/office")
        click.echo(f"Sign in there with the key in {folder}/operator.key")
        server.serve_forever()


main()
