"""A second factor: codes from an authenticator app (TOTP), or one-use recovery codes."""

import base64
import hmac
import re
import time

import pyotp

from dpsurvey.errors import Conflict, InvalidInput, Problem
from dpsurvey.model.accounts import Account
from dpsurvey.service.access import log, passwords, throttle
from dpsurvey.store import Store, Transaction

RECOVERY_CODES = 10
_PERIOD_SECONDS = 30
_WRONG = Problem("code", "is wrong, or has been used; wait for the app's next code")


def key_from(seed: bytes) -> str:
    """Make the key that an app is given, from a secret seed."""
    return base64.b32encode(hmac.digest(seed, b"authenticator", "sha256")[:20]).decode()


def address_for_app(key: str, account: Account, site: str) -> str:
    return pyotp.TOTP(key).provisioning_uri(account.name, issuer_name=f"dpsurvey {site}")


def recovery_codes_from(seed: str) -> list[str]:
    """Make codes of 80 bits each. A repeated form has the same seed, and so shows the same."""
    names = (f"recovery {number}".encode() for number in range(RECOVERY_CODES))
    codes = (base64.b32encode(hmac.digest(seed.encode(), own, "sha256")[:10]) for own in names)
    return ["-".join(re.findall("....", code.decode().lower())) for code in codes]


def _bare(code: str) -> str:
    return re.sub(r"[\s-]", "", code).lower()


def _spend(transaction: Transaction, account: Account, typed: str) -> bool:
    factors, code = transaction.second_factors, _bare(typed)
    if (key := factors.secret(account)) is None:
        return False
    now = int(time.time() // _PERIOD_SECONDS)
    for step in (now + 1, now, now - 1):  # A phone's clock may be a little off.
        if pyotp.utils.strings_equal(pyotp.TOTP(key).generate_otp(step), code):
            return factors.spend_step(account, step)
    if is_recovery := factors.spend_recovery_code(account, code):
        log.add(transaction, account, "use recovery code")
    return is_recovery


def _counter(account: Account) -> str:
    return f"code {account.key}"


def claim_attempt(store: Store, account: Account) -> None:
    """Count an attempt at a code. This must come before the `write` that calls `spend`."""
    throttle.claim_attempt(store, _counter(account))


def spend(transaction: Transaction, account: Account, code: str) -> None:
    """Use up a code from the app or a recovery code, or refuse it."""
    if not _spend(transaction, account, code):
        raise InvalidInput(_WRONG)
    transaction.sign_in_failures.clear(_counter(account))


def turn_on(
    store: Store, account: Account, session: str, password: str, key: str, code: str, seed: str
) -> None:
    """Start asking for a code, once the app has shown that it has the key. Other sessions end."""
    password_hash = passwords.confirm(store, account, password)
    with store.write() as transaction:
        passwords.check_unchanged(transaction, account, password_hash)
        if transaction.second_factors.secret(account):
            raise Conflict("Your account has a second factor already.")
        transaction.second_factors.set(account, key, map(_bare, recovery_codes_from(seed)))
        spend(transaction, account, code)
        transaction.accounts.remove_sessions(account, except_for=session)
        log.add(transaction, account, "turn on second factor")


def turn_off(store: Store, account: Account, password: str, code: str) -> None:
    password_hash = passwords.confirm(store, account, password)
    claim_attempt(store, account)
    with store.write() as transaction:
        passwords.check_unchanged(transaction, account, password_hash)
        spend(transaction, account, code)
        transaction.second_factors.set(account, None)
        log.add(transaction, account, "turn off second factor")


def recovery_codes_left(store: Store, account: Account) -> int:
    with store.read() as transaction:
        return transaction.second_factors.recovery_codes_left(account)
