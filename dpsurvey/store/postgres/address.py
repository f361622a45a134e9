"""The address of a PostgreSQL database, and messages about it that never show its password."""

import psycopg
from psycopg.conninfo import conninfo_to_dict

from dpsurvey.errors import InvalidInput

_FORM = (
    "must be an address such as postgresql://USER:PASSWORD@HOST/NAME, with any @, /, ? or % in the "
    "password percent-encoded"
)
# A server or a network that has gone away is noticed within seconds instead of hours.
_DEFAULTS = {
    "fallback_application_name": "dpsurvey",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}


def settings_in(url: str) -> dict[str, str]:
    """Return libpq's settings for an address. Its own complaints could quote the password."""
    scheme, _, rest = url.partition("://")
    # An @ anywhere else means that libpq would take part of the password for the host or the name.
    is_plain = rest.count("@") == rest.partition("/")[0].partition("?")[0].count("@") <= 1
    try:
        if scheme in ("postgresql", "postgres") and is_plain:
            given = {name: str(value) for name, value in conninfo_to_dict(url).items()}
            if all(port.isdigit() for port in given.get("port", "").split(",") if port):
                return _DEFAULTS | given | {"client_encoding": "UTF8"}
    except (psycopg.Error, UnicodeError):
        pass
    raise InvalidInput.at("database", _FORM)


def reason_for(error: psycopg.Error) -> str:
    """Return an error's first line. The lines after it may quote a row."""
    return " ".join((error.diag.message_primary or str(error)).partition("\n")[0].split())
