"""Downloads the English Wikipedia's tables from Wikimedia or a mirror, one file at a time.

MIRROR/enwiki/ lists a folder for each dump, named by its date. The dumpstatus.json in it tells
which tables are done, with their sizes and checksums. MIRROR/other/clickstream/ lists a folder for
each month.
"""

import contextlib
import hashlib
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import requests
import urllib3
from pydantic import BaseModel, ValidationError
from requests.adapters import HTTPAdapter

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.models.core.version import __version__
from newslink.models.kb.dumps.files import read_chunks
from newslink.models.kb.dumps.sql import NEEDED_COLUMNS, OPTIONAL_TABLES

# At its peak a build takes this many times the size of the compressed tables, besides them.
_BUILD_SPACE_FACTOR = 2
_TIMEOUT_SECONDS = (15, 120)
_TRIES_WITHOUT_PROGRESS = 3
_DATED_FOLDER = re.compile(r"""href=["'](?:[^"']*/)?(\d{8})/?["']""", re.IGNORECASE)
_MONTH_FOLDER = re.compile(r"""href=["'](?:[^"']*/)?(\d{4}-\d\d)/?["']""", re.IGNORECASE)
_AS_STORED = {"Accept-Encoding": "identity"}
_ABSENT = (HTTPStatus.NOT_FOUND, HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
# A busy server is asked again, after the time that it names if it names one.
_WHEN_BUSY = urllib3.Retry(
    total=5, connect=0, read=1, other=0, backoff_factor=2, status_forcelist=(429, 502, 503, 504),
    raise_on_status=False,
)  # fmt: skip


class _FileStatus(BaseModel):
    size: int | None = None
    sha1: str | None = None


class _JobStatus(BaseModel):
    status: str = ""
    files: dict[str, _FileStatus] = {}


class _DumpStatus(BaseModel):
    jobs: dict[str, _JobStatus]


@dataclass(frozen=True)
class PublishedFile:
    folder: str
    name: str
    size: int
    sha1: str | None


class Mirror:
    def __init__(self, url: str, contact: str | None = None) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise UserError(f"--mirror must begin with https:// or http://, unlike {url}")
        if contact and not (contact.isascii() and contact.isprintable()):
            raise UserError("--contact must be an e-mail address or a URL, in ASCII")
        self._url = url.rstrip("/").removesuffix("/enwiki") + "/"
        self._session = requests.Session()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=_WHEN_BUSY))
        # This is the form that Wikimedia's User-Agent policy asks for.
        self._session.headers["User-Agent"] = (
            f"newslink/{__version__} "
            f"({contact or 'bot that builds a knowledge base for linking names in news'}) "
            f"{requests.utils.default_user_agent()}"
        )

    def close(self) -> None:
        self._session.close()

    def find_dump(self, date: str | None = None) -> tuple[str, list[PublishedFile]]:
        """The dump of that date, or else the newest whose tables are all done."""
        dates = [date] if date else _DATED_FOLDER.findall(self._request("GET", "enwiki/").text)
        for candidate in sorted(set(dates), reverse=True):
            if published := self._finished_tables(candidate):
                return candidate, published
        raise UserError(
            f"{self._url}enwiki/ has no finished dump" + (f" of {date}" if date else "")
        )

    def _finished_tables(self, date: str) -> list[PublishedFile] | None:
        folder = f"enwiki/{date}"
        try:
            status = self._request("GET", f"{folder}/dumpstatus.json").content
            jobs = _DumpStatus.model_validate_json(status).jobs
        except ValidationError:  # It is missing, or half written.
            return None
        published = []
        for table in NEEDED_COLUMNS:
            name = f"enwiki-{date}-{table}.sql.gz"
            job = jobs.get(f"{table.replace('_', '')}table", _JobStatus())
            file = job.files.get(name)
            # A mirror may have copied the status before the files.
            if (
                job.status == "done"
                and file
                and file.size
                and file.sha1
                and self._request("HEAD", f"{folder}/{name}").status_code not in _ABSENT
            ):
                published.append(PublishedFile(folder, name, file.size, file.sha1.lower()))
            elif table not in OPTIONAL_TABLES:
                return None
        return published

    def find_clickstream(self, date: str) -> PublishedFile | None:
        """The newest one from before the month of the dump, if the site has any."""
        if not self._request("HEAD", "other/clickstream/").ok:
            return None
        months = _MONTH_FOLDER.findall(self._request("GET", "other/clickstream/").text)
        for month in sorted({one for one in months if one.replace("-", "") < date[:6]})[::-1]:
            folder, name = f"other/clickstream/{month}", f"clickstream-enwiki-{month}.tsv.gz"
            head = self._request("HEAD", f"{folder}/{name}", _AS_STORED)
            if head.ok and (size := head.headers.get("Content-Length", "")).isdecimal():
                return PublishedFile(folder, name, int(size), None)
        return None

    def download(
        self, file: PublishedFile, folder: Path, on_progress: Callable[[int], None]
    ) -> None:
        """Goes on from what the folder holds of the file, and checks the whole."""
        path = folder / file.name
        path.touch()
        is_resumed = path.stat().st_size > 0
        furthest = stalls = 0
        while (size := path.stat().st_size) < file.size:
            stalls = 1 if size > furthest else stalls + 1
            furthest = max(size, furthest)
            if stalls > _TRIES_WITHOUT_PROGRESS:
                raise UserError(
                    f"the download of {file.name} keeps stopping at {size:,} of {file.size:,} "
                    "bytes; run the same command to resume it, or try another --mirror"
                )
            self._append(file, path, on_progress)
        if _is_whole(path, file):
            return
        files.remove(path)
        if not is_resumed:
            raise UserError(f"{file.name} does not match its checksum; try another --mirror")
        self.download(file, folder, on_progress)

    def _append(self, file: PublishedFile, path: Path, on_progress: Callable[[int], None]) -> None:
        """Saves what comes until the file ends or the connection breaks."""
        headers = dict(_AS_STORED)
        if size := path.stat().st_size:
            headers["Range"] = f"bytes={size}-"
        with self._request("GET", f"{file.folder}/{file.name}", headers, stream=True) as response:
            if not response.ok:
                raise UserError(f"{response.url} is missing or too short; try another --mirror")
            # A server that ignores the range sends the file from its start.
            mode = "ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"
            with path.open(mode) as saved, contextlib.suppress(urllib3.exceptions.HTTPError):
                while saved.tell() <= file.size and (data := response.raw.read1(1 << 20)):
                    saved.write(data)
                    on_progress(saved.tell())

    def _request(
        self, method: str, path: str, headers: dict[str, str] | None = None, *, stream: bool = False
    ) -> requests.Response:
        """Returns a success, the answer that there is no such file or range, or any to a HEAD."""
        url = self._url + path
        try:
            response = self._session.request(
                method, url, headers=headers, stream=stream, timeout=_TIMEOUT_SECONDS
            )
        except requests.RequestException as error:
            raise UserError(
                f"cannot reach {url} ({_root_cause(error)}); check the network or name a --mirror, "
                "or give the tables to `newslink kb build` as files"
            ) from error
        status = response.status_code
        if response.ok or status in _ABSENT or method == "HEAD":
            return response
        advice = "give --contact" if status == HTTPStatus.FORBIDDEN else "try again later"
        raise UserError(f"{url} answered {status} {response.reason}; {advice}, or name a --mirror")


def _is_whole(path: Path, file: PublishedFile) -> bool:
    if file.sha1:
        with path.open("rb") as saved:
            return hashlib.file_digest(saved, "sha1").hexdigest() == file.sha1
    # None is published for the clickstream, but gzip has its own.
    try:
        return sum(map(len, read_chunks(path, 1 << 24, lambda _: None))) > 0
    except UserError:
        return False


def _root_cause(error: BaseException) -> BaseException:
    cause = error.__cause__ or error.__context__
    return _root_cause(cause) if cause else error


def check_space(published: Sequence[PublishedFile], folder: Path) -> None:
    total = sum(file.size for file in published)
    downloaded = sum(path.stat().st_size for path in folder.iterdir())
    needed = total * (1 + _BUILD_SPACE_FACTOR) - downloaded
    if (free := shutil.disk_usage(folder).free) < needed:
        raise UserError(
            f"the download and the build need {needed / 1e9:,.1f} GB, "
            f"but the disk of {folder} has {free / 1e9:,.1f} GB free"
        )
