"""Reading and writing archives in memory. The output depends only on the files' names and bytes."""

import gzip
import io
import json
import tarfile
import zipfile

type Files = dict[str, bytes]  # contents by relative POSIX path


def read_npm_tarball(tarball: bytes, *names: str) -> Files:
    """Return the files `names`, which are relative to the root of the package in `tarball`."""
    with tarfile.open(fileobj=io.BytesIO(tarball)) as archive:
        members = {name: archive.extractfile(f"package/{name}") for name in names}
        return {name: member.read() for name, member in members.items() if member}


def read_zip(content: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def create_zip(files: Files, compression: int = zipfile.ZIP_DEFLATED) -> bytes:
    """Return a zip of `files`. Bytecode is not compressed, since Pyodide is slow to inflate it."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            method = zipfile.ZIP_STORED if name.endswith(".pyc") else compression
            # A bare ZipInfo has a fixed timestamp.
            archive.writestr(zipfile.ZipInfo(name), content, method, compresslevel=9)
    return buffer.getvalue()


def create_pack(files: Files) -> bytes:
    """Return the gzip of a JSON line of file sizes, followed by the contents of `files`.

    It is smaller than a zip, and a browser can unpack it before Python has started.
    """
    sizes = json.dumps({name: len(content) for name, content in files.items()})
    return gzip.compress(b"".join([sizes.encode(), b"\n", *files.values()]), mtime=0)
