"""Requests to Movebank's service: one at a time, each answered by a whole table or an error."""

import hashlib
import html
import os
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO

import httpx
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT
from movecleaner.io.read.login import HOW_TO_LOG_IN

URL, URL_VARIABLE = "https://www.movebank.org/movebank/service/direct-read", "MOVEBANK_URL"
THIS_MACHINE = ("127.0.0.1", "localhost", "::1")
TIMEOUT = httpx.Timeout(300.0, connect=20.0)  # A large study is slow to start.
WAITS_S = (2.0, 10.0, 30.0)  # Before each retry.
ASKS_FOR_LICENCE = "accept-license"  # A header of the reply.
NO_ACCESS = "Check the study's number, and ask its owner for permission to download."
REFUSAL = re.compile(rb"(?i)no data (are |is )?available")  # It may come with the status 200.
_one_at_a_time = threading.Lock()  # Movebank refuses a second request from one address.


class _TryAgainError(Exception):
    """A fault that may pass."""


def connect(login: httpx.Auth | None) -> httpx.Client:
    """Return a client. It follows no redirection, which could take the login elsewhere."""
    return httpx.Client(auth=login, timeout=TIMEOUT, trust_env=address().host not in THIS_MACHINE)


def address() -> httpx.URL:
    """Return the service's address, which a mirror or a test may change in the environment."""
    url = httpx.URL(os.environ.get(URL_VARIABLE) or URL)
    if url.userinfo or (url.scheme != "https" and url.host not in THIS_MACHINE):
        raise InputError(f"{URL_VARIABLE} must start with https://, and hold no login.")
    return url


@dataclass
class Service:
    """One study. `agree` is given its terms, and raises to decline. `on_bytes` counts."""

    client: httpx.Client
    study_id: int
    agree: Callable[[str], None]
    on_bytes: Callable[[int], None]

    def table(self, entity: str, **filters: str) -> pd.DataFrame:
        """Return one of the study's tables as text, with "" for a blank."""
        query = {"entity_type": entity, "study_id": str(self.study_id), **filters}
        unconfirmed = None
        for wait_s in (*WAITS_S, None):
            try:
                reply, body = self._licensed(query)
                table = self._parse(body)
                # A reply that states no length may have been cut. It must come twice alike.
                says_its_end = {"content-length", "transfer-encoding"} & set(reply.headers)
                if says_its_end or body == unconfirmed:
                    return table
                if unconfirmed is None:
                    unconfirmed, fault = body, "The transfer may have been cut"
                    continue
                unconfirmed = body
                raise _TryAgainError("The transfer was cut")
            except _TryAgainError as error:
                fault = str(error)
                time.sleep(wait_s or 0)
        raise InputError(
            f"Movebank did not send all of study {self.study_id} in {len(WAITS_S) + 1} attempts. "
            f"{fault}. Try again later, or ask for fewer animals or a shorter period."
        )

    def _licensed(self, query: dict[str, str]) -> tuple[httpx.Response, bytes]:
        reply, body = self._get(query)
        if reply.headers.get(ASKS_FOR_LICENCE, "").lower() == "true":
            self.agree(_plain_text(body.decode(reply.encoding or "utf-8", "replace")))
            signed = hashlib.md5(body, usedforsecurity=False).hexdigest()
            reply, body = self._get(query | {"license-md5": signed})  # The client keeps cookies.
        if reply.headers.get(ASKS_FOR_LICENCE, "").lower() == "true":
            raise InputError("Movebank did not take the acceptance. Accept the terms on its site.")
        return reply, body

    def _get(self, query: dict[str, str]) -> tuple[httpx.Response, bytes]:
        """No message quotes the server or the library, whose words could hold the login."""
        body = BytesIO()
        try:
            with _one_at_a_time, self.client.stream("GET", address(), params=query) as reply:
                self._check_status(reply.status_code)
                for chunk in reply.iter_bytes():
                    self.on_bytes(body.write(chunk))
        except httpx.TimeoutException:
            raise _TryAgainError("It did not answer in time") from None
        except (httpx.ConnectError, httpx.ProxyError):
            raise _TryAgainError("It could not be reached") from None
        except httpx.HTTPError:
            raise _TryAgainError("The transfer was cut") from None
        return reply, body.getvalue()

    def _check_status(self, status: int) -> None:
        if status == 401:
            fault = "refused the login" if self.client.auth else "wants a login"
            raise InputError(f"Movebank {fault}. {HOW_TO_LOG_IN}")
        if status == 403:
            raise self._no_access()
        if status == 429 or status >= 500:
            raise _TryAgainError(f"It answered with the error {status}")
        if status != 200:
            raise InputError(f"Movebank answered with the status {status}. Try again later.")

    def _no_access(self) -> InputError:
        advice = NO_ACCESS if self.client.auth else f"You are not logged in. {HOW_TO_LOG_IN}"
        return InputError(f"Movebank gives no access to study {self.study_id}. {advice}")

    def _parse(self, body: bytes) -> pd.DataFrame:
        start = body[:4096].lstrip()
        if REFUSAL.search(body if start.startswith(b"<") else start.partition(b"\n")[0]):
            raise self._no_access()
        if start.startswith(b"<") or re.search(rb"(?i)</(html|body|p)>\s*$", body[-100:]):
            raise _TryAgainError("It sent a web page in place of the data")
        if not body.endswith(b"\n"):  # Whatever length it states: 47.7512 may have become 47.7.
            raise _TryAgainError("The transfer was cut")
        try:
            names = pyarrow.csv.read_csv(BytesIO(body.partition(b"\n")[0] + b"\n")).column_names
            lines = pyarrow.csv.ParseOptions(newlines_in_values=True)
            text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()))
            table = pyarrow.csv.read_csv(pa.BufferReader(body), None, lines, text)
        except pa.ArrowInvalid:
            raise _TryAgainError("The transfer was cut") from None
        return table.to_pandas(types_mapper=lambda _: TEXT)


def _plain_text(page: str) -> str:
    """Return a page's words, without the control characters that a terminal would obey."""
    page = re.sub(r"(?is)<(script|style)\b.*?</\1>|<!--.*?-->", "", page)
    page = re.sub(r"(?i)<(p|br|div|li|tr|h\d)\b", r"\n\g<0>", page)
    text = html.unescape(re.sub(r"<[!/a-zA-Z][^<>]*>", "", page))
    text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
    return "\n".join(" ".join(line.split()) for line in text.split("\n") if line.strip())
