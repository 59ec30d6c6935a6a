"""The user's login to Movebank, and their word on a study's licence."""

import os
import sys
from contextlib import suppress
from getpass import getpass

import httpx
import keyring
from keyring.errors import KeyringError

from movecleaner.errors import InputError

USERNAME, PASSWORD = "MOVEBANK_USERNAME", "MOVEBANK_PASSWORD"
KEYRING_SERVICE = "movebank"
HOW_TO_LOG_IN = (
    f"Set {USERNAME} and {PASSWORD} in the environment, or store the login with: "
    f"keyring set {KEYRING_SERVICE} YOUR_NAME"
)


def find_login() -> httpx.Auth | None:
    """Return the login from the environment, the keyring or a prompt, or None for public data."""
    name, password = os.environ.get(USERNAME), os.environ.get(PASSWORD)
    if not (name and password):
        with suppress(KeyringError):  # A server seldom has a keyring.
            if stored := keyring.get_credential(KEYRING_SERVICE, name):
                name, password = stored.username, stored.password
    if not (name and password) and can_ask():
        name = name or input("Movebank user name (none for public data): ").strip()
        password = name and (password or getpass("Movebank password: "))
    if bool(name) != bool(password):
        raise InputError(f"Half of the login to Movebank is missing. {HOW_TO_LOG_IN}")
    return httpx.BasicAuth(name, password) if name and password else None


def can_ask() -> bool:
    """Say whether someone is there to answer: at a terminal, or in a notebook."""
    return bool(sys.stdin and sys.stdin.isatty()) or "ipykernel" in sys.modules


def agree_to_licence(terms: str, accept: bool | None) -> None:
    """Show a study's terms, and raise unless the user accepts them."""
    shown = f"The owner of this study sets these terms:\n\n{terms}\n"
    if accept or (accept is None and can_ask()):
        print(shown, file=sys.stderr)
        if accept or input("Do you accept them? [y/N] ").strip().lower() in ("y", "yes"):
            return
        raise InputError("You did not accept the study's terms, so nothing was downloaded.")
    raise InputError(f"{shown}\nTo accept them, give accept_licence=True (--accept-licence).")
