"""What scikit-learn's fetchers lack: an end to waiting for a silent server, and a message for every failure."""

import socket
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from urllib.error import HTTPError, URLError

from hierviz.base.errors import InputError
from hierviz.base.folders import data_folder

SILENT_SECONDS = 20.0
"""How long a server may send nothing. Each request is tried twice."""

_one_at_a_time = threading.Lock()


def download_folder() -> str:
    return str(data_folder() / "downloads")


@contextmanager
def downloading(title: str) -> Iterator[None]:
    """Set the default timeout of new sockets while a fetcher works, since it takes none of its own."""
    with _one_at_a_time:
        # Not `catch_warnings`, which is unsafe beside other threads. The message below says all that these would.
        warnings.filterwarnings("ignore", "Invalid cache, redownloading|A network error occurred|Retry downloading")
        usual = socket.getdefaulttimeout()
        socket.setdefaulttimeout(SILENT_SECONDS)
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # a page in place of the data can fail in any of several parsers
            raise InputError(f"{title} could not be downloaded. {_cause(error)}") from error
        finally:
            socket.setdefaulttimeout(usual)


def _cause(error: Exception) -> str:
    if isinstance(error, HTTPError):
        return f"The server refused, with status {error.code}. Try again later."
    reason = error.reason if isinstance(error, URLError) else error
    if isinstance(reason, TimeoutError):
        return f"The server sent nothing for {SILENT_SECONDS:g} seconds. Check the network connection."
    if isinstance(error, URLError | ConnectionError | HTTPException):
        return f"Check the network connection. ({reason})"
    if isinstance(error, MemoryError):
        return "There is not enough memory to unpack it."
    if isinstance(error, OSError) and error.strerror:
        return f"Cannot save to {download_folder()}: {error.strerror}."
    return "What arrived is not the data set. If this network has a login page, log in and try again."
