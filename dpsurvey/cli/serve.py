"""`dpsurvey serve` prepares the database, prints its links and starts the server."""

import os
from contextlib import closing
from pathlib import Path

import click

from dpsurvey.cli.options import place
from dpsurvey.server import workers as processes
from dpsurvey.server.port import claim
from dpsurvey.service import demo, health
from dpsurvey.service.access import accounts
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Place, open_store
from dpsurvey.web.http.proxy import Proxy


def _own_url(host: str, port: int) -> str:
    shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{shown}]:{port}" if ":" in shown else f"http://{shown}:{port}"


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
@click.option("--workers", type=click.IntRange(1, 64), help="Processes.  [default: up to 2]")
@click.option("--demo", "with_demo", is_flag=True, help="Add a survey with simulated respondents.")
@click.option(
    "--public-url",
    metavar="URL",
    envvar="DPSURVEY_PUBLIC_URL",
    show_envvar=True,
    help="Declare a reverse proxy that offers the app here, as in https://example.org/surveys.",
)
@click.option(
    "--proxy-address",
    metavar="NETWORK,...",
    envvar="DPSURVEY_PROXY_ADDRESS",
    show_envvar=True,
    help="Where that proxy connects from.  [default: this machine]",
)
@place
def command(
    host: str,
    port: int,
    workers: int | None,
    with_demo: bool,
    public_url: str | None,
    proxy_address: str | None,
    data: Place,
) -> None:
    """Create or migrate the data folder or the database, and serve."""
    proxy = Proxy.parse(public_url, proxy_address)
    # Claim the port first, or a server that cannot start would replace another's setup link.
    with claim(host, port) as address:
        # The store is closed before the workers start, since a connection must not cross a fork.
        with closing(open_store(data)) as store:
            health.probe(store)
            life_cycle.catch_up(store)
            demo_slug = demo.add_once(store) if with_demo else None
            setup_code = accounts.new_setup_code(store)
        url = proxy.url if proxy else _own_url(host, port)
        click.echo(f"Dashboard: {url}/admin")
        if demo_slug:
            click.echo(f"Demo survey, with simulated respondents: {url}/s/{demo_slug}")
        if setup_code:
            click.echo(f"Create the first account (works once): {url}/admin/setup/{setup_code}")
        kept_in = {"DATA": data.resolve()} if isinstance(data, Path) else {"DATABASE": data.text}
        config = {**kept_in, "PUBLIC_URL": public_url, "PROXY_ADDRESS": proxy_address}
        processes.run(address, port, workers or min(os.cpu_count() or 1, 2), config)
