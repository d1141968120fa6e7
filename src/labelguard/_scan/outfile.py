"""Files that a scan writes: checked before it starts, and replaced in one step."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from labelguard._base.errors import ScanError
from labelguard._base.text import decode_head
from labelguard._discover.list_tables import LONGEST_ROW, find_decisions_header
from labelguard._storage import Storage
from labelguard._survey import Survey

_DESCRIPTOR_FOLDER = re.compile(r"/dev/fd|/proc/.+/fd")
_FORMAT_BY_EXTENSION = {
    ".html": "html",
    ".htm": "html",
    ".json": "json",
    ".csv": "csv",
    ".md": "markdown",
    ".sarif": "sarif",
    ".xml": "junit",
    ".txt": "text",
}


@contextmanager
def _write_errors_explained(path: str) -> Iterator[None]:
    """Turn an OSError into a ScanError that names the path."""
    try:
        yield
    except OSError as error:
        raise ScanError(f"{path} cannot be written: {error.strerror}.") from None


def _is_stream(path: str) -> bool:
    """True for a device, a pipe or an open descriptor, which must be written to and not replaced."""
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return False
    return not stat.S_ISREG(mode) or _is_descriptor(path)


def _is_descriptor(path: str) -> bool:
    """True for a path such as /dev/stdout, which looks like a regular file when the shell redirects it."""
    while not _DESCRIPTOR_FOLDER.fullmatch(os.path.realpath(os.path.dirname(path))):
        if not os.path.islink(path):
            return False
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    return True


def _scratch_name(path: str) -> str:
    return os.path.join(os.path.dirname(os.path.realpath(path)), f".labelguard-{os.urandom(6).hex()}.tmp")


def check_writable(path: str) -> None:
    """Raise ScanError unless a file can be written at this path."""
    if "://" in path:
        raise ScanError("reports and baselines are written to files on this machine, not to a URL.")
    if os.path.isdir(path) or not os.path.basename(path):
        raise ScanError(f"{path} is a folder. Name a file.")
    if not _is_stream(path):
        with _write_errors_explained(path):
            scratch = _scratch_name(path)
            open(scratch, "x").close()
        os.remove(scratch)


def _format_and_file(report: str, formats: Sequence[str]) -> tuple[str, str]:
    """Read FORMAT=FILE, or a FILE whose extension gives the format."""
    named, equals, file = report.partition("=")
    if named in formats and file:
        return named, file
    extensions = {extension: its for extension, its in _FORMAT_BY_EXTENSION.items() if its in formats}
    by_extension = extensions.get(os.path.splitext(report)[1].lower())
    # A word before "=" is a misspelled format, unless a folder has that name, as run=3/ may.
    is_misspelled = equals and named.isalpha() and not os.path.isdir(os.path.dirname(report))
    if by_extension and not is_misspelled:
        return by_extension, report
    raise ScanError(
        f"--report {report}: cannot tell the format. Name a file that ends in {', '.join(extensions)}, "
        f"or write FORMAT=FILE. The formats are {', '.join(formats)}."
    )


def report_files(
    reports: Sequence[str], formats: Sequence[str], taken: Sequence[str | None] = ()
) -> dict[str, str]:
    """Return the report format of each file that `--report` names, or raise ScanError."""
    files: dict[str, str] = {}
    for report in reports:
        report_format, file = _format_and_file(report, formats)
        file = os.path.expanduser(file)
        if os.path.realpath(file) in map(os.path.realpath, [*files, *filter(None, taken)]):
            raise ScanError(f"--report {report}: {file} is named twice.")
        check_writable(file)
        if _holds_decisions(file):
            raise ScanError(f"{file} holds decisions, so it will not be overwritten. Name another file.")
        files[file] = report_format
    return files


def _holds_decisions(path: str) -> bool:
    """True for a file that `fix --decisions` takes, such as a CSV report to which that column was added."""
    if _is_stream(path):
        return False
    with suppress(OSError), open(path, "rb") as file:
        return find_decisions_header(decode_head(file.read(LONGEST_ROW)).splitlines()) is not None
    return False


def refuse_inputs(paths: Sequence[str], survey: Survey, store: Storage) -> None:
    """Raise ScanError if one of the paths is a file that the scan read."""
    for path in filter(os.path.exists, paths):
        name = os.path.basename(os.path.realpath(path))
        labels = (sample.label for sample in survey.dataset.labeled)
        inputs = (
            survey.config.file or "",
            *store.settings_read,
            *survey.dataset.description.lists,
            *survey.dataset.description.class_files,
            *map(store.container, survey.dataset.roots),
            *map(store.container, labels),
            *survey.images,
        )
        if any(os.path.realpath(one) == os.path.realpath(path) for one in inputs if one.endswith(name)):
            raise ScanError(f"{path} is one of the files that were read, so it will not be overwritten.")


def write_atomically(path: str, text: str) -> None:
    """Replace the file in one step. A stream is appended to instead."""
    content = text.encode(errors="backslashreplace")
    if _is_stream(path):
        with _write_errors_explained(path), open(path, "ab") as file:
            file.write(content)
        return
    scratch = _scratch_name(path)
    with _write_errors_explained(path):
        try:
            with open(scratch, "xb") as file:
                file.write(content)
            os.replace(scratch, os.path.realpath(path))
        finally:
            with suppress(FileNotFoundError):
                os.remove(scratch)


def write_new(path: str, text: str) -> None:
    """Create a file that does not exist yet, and leave none behind if it cannot be written whole."""
    content = text.encode(errors="backslashreplace")
    with _write_errors_explained(path):
        file = open(path, "xb")  # noqa: SIM115
        try:
            with file:
                file.write(content)
        except BaseException:
            os.remove(path)
            raise
