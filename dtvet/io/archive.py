"""A connection to MAST through astroquery, with the time-outs and retries that it lacks."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from astroquery.exceptions import InvalidQueryError, RemoteServiceError
from astroquery.exceptions import TimeoutError as QueryTimeout
from astroquery.mast import conf
from astroquery.mast.discovery_portal import PortalAPI
from requests.adapters import HTTPAdapter

from dtvet import __version__
from dtvet.errors import DtvetError
from dtvet.io import limits

#: Names a mirror or a proxy to use in place of mast.stsci.edu.
SERVER_VARIABLE = "DTVET_MAST_SERVER"
#: Seconds to connect, and to wait for the next byte.
TIMEOUT = (10, 120)
#: Seconds before each further attempt.
PAUSES = (1.0, 3.0, 9.0)

# MAST's services. A filtered one is preceded by the name of its column configuration.
_OBSERVATIONS = ("Mast.Caom.Cone", "Mast.Caom.Filtered")
_TIC = ("Mast.Catalogs.Tess.Cone", "Mast.Catalogs.Filtered.Tic.Rows")
_PRODUCTS = "Mast.Caom.Products"


class ArchiveError(DtvetError):
    """MAST did not give what was asked for."""


class Offline(ArchiveError):
    """MAST could not be reached at all."""


class _Impatient(HTTPAdapter):
    """astroquery checks its time limit only between replies, and so can wait for ever."""

    def send(self, request: Any, *args: Any, **kwargs: Any) -> requests.Response:
        kwargs["timeout"] = TIMEOUT
        return super().send(request, *args, **kwargs)


class Archive:
    """Rows are dictionaries, with None for a missing value. astroquery follows the pages."""

    def __init__(self, check_cancelled: Callable[[], None]) -> None:
        self._check_cancelled = check_cancelled
        self.server = os.environ.get(SERVER_VARIABLE, "").rstrip("/") or conf.server
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"dtvet/{__version__}"
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, _Impatient())
        # astroquery's Observations and Catalogs accept neither a session nor a server.
        self._portal = PortalAPI(self._session)
        for name in ("MAST_REQUEST_URL", "COLUMNS_CONFIG_URL", "MAST_DOWNLOAD_URL"):
            url_path = urlsplit(getattr(self._portal, name)).path
            setattr(self._portal, name, self.server + url_path)

    def observations(self, target_name: str) -> list[dict[str, Any]]:
        criteria = {"target_name": target_name, "dataproduct_type": "timeseries"}
        return self._retried(lambda: self._query_filtered(*_OBSERVATIONS, criteria))

    def products(self, observation_ids: list[str]) -> list[dict[str, Any]]:
        return self._retried(lambda: self._query(_PRODUCTS, {"obsid": ",".join(observation_ids)}))

    def tic(self, column: str, number: str) -> list[dict[str, Any]]:
        return self._retried(lambda: self._query_filtered(*_TIC, {column: number}))

    def download(self, uri: str, path: Path, check: Callable[[], None]) -> None:
        """`check` judges the file. A `requests` error from it, as from the transfer, retries."""

        def attempt() -> None:
            url = self._portal.MAST_DOWNLOAD_URL
            reply = self._session.get(url, params={"uri": uri}, stream=True)
            with reply, path.open("wb") as file:
                reply.raise_for_status()
                for chunk in reply.iter_content(2**18):
                    self._check_cancelled()
                    file.write(chunk)
                    limits.check_bytes(uri, file.tell())
            check()

        self._retried(attempt)

    def _query_filtered(
        self, column_config: str, service: str, criteria: dict[str, str]
    ) -> list[dict[str, Any]]:
        """Return the rows of `service` that match `criteria`, a value for each column name."""
        filters = self._portal.build_filter_set(column_config, service, **criteria)
        if len(filters) != len(criteria):  # an unfiltered query would fetch the whole catalogue
            raise InvalidQueryError(f"{service} cannot be filtered by {criteria}")
        return self._query(service, {"columns": "*", "filters": filters})

    def _query(self, service: str, parameters: dict[str, Any]) -> list[dict[str, Any]]:
        rows = []
        for response in self._portal.service_request_async(service, parameters):
            page = response.json() or {}
            if page["status"] == "ERROR":
                raise RemoteServiceError(page.get("msg") or f"{service} reported an error")
            rows += page["data"]
        return rows

    def _retried[Answer](self, call: Callable[[], Answer]) -> Answer:
        pauses: Iterator[float] = iter(PAUSES)
        while True:
            self._check_cancelled()
            try:
                return call()
            except requests.ConnectionError as error:
                # Without a network every attempt fails at once, so one more is enough.
                pause, pauses = next(pauses, None), iter(())
                failure: ArchiveError = Offline(
                    f"cannot reach the archive at {self.server}; you seem to be offline"
                )
                cause: Exception = error
            except InvalidQueryError as error:
                raise ArchiveError(f"the archive refused the query: {error}") from error
            except requests.HTTPError as error:
                status = getattr(error.response, "status_code", 500)
                pause = next(pauses, None) if status >= 500 or status in (408, 429) else None
                failure, cause = ArchiveError(f"the archive answered HTTP {status}"), error
            except (
                requests.RequestException,
                RemoteServiceError,
                QueryTimeout,
                TimeoutError,
                KeyError,  # a reply that lacks its fields
            ) as error:
                pause = next(pauses, None)
                failure, cause = ArchiveError(f"the archive's reply failed: {error}"), error
            if pause is None:
                raise failure from cause
            time.sleep(pause)
