"""What the corpora cut from YouTube videos share."""

import re
from collections.abc import Collection
from importlib.resources import files
from pathlib import Path

from nemo_ext.errors import InputError
from nemo_ext.files import files_under

VIDEO_ID = "[A-Za-z0-9_-]{11}"

# Where a recording is there twice, the first of these is taken: lossless, then audio, then video.
MEDIA = (
    *(".wav", ".flac", ".aif", ".aiff", ".sph"),
    *(".opus", ".m4a", ".aac", ".ogg", ".oga", ".mp3", ".mka", ".weba", ".wma"),
    *(".3gp", ".amr", ".caf"),
    *(".webm", ".mp4", ".mkv", ".mov", ".m4v", ".avi", ".flv", ".wmv", ".mpg", ".mpeg", ".ts"),
)
_ID_IN_TEXT = re.compile(
    rf"(?:^|\[|[?&]v=|youtu\.be/|/(?:shorts|embed|live|v)/)({VIDEO_ID})(?=$|[\]&?#])"
)


def tedxjp10k_videos() -> frozenset[str]:
    lines = files("nemo_ext.manifests").joinpath("tedxjp10k_videos.txt").read_text("utf-8")
    return frozenset(line for line in lines.splitlines() if not line.startswith("#"))


def video_id(text: str) -> str | None:
    """From a bare id, a URL, or a name as yt-dlp writes it: `Title [id]`."""
    found = _ID_IN_TEXT.findall(text)
    return found[-1] if found else None


def exclusions(exclude: Collection[str], keep_test_talks: bool) -> dict[str, str]:
    """Why each video is left out."""
    reasons = {}
    for video in exclude:
        if not (id_ := video_id(video)):
            raise InputError(f"option exclude: {video!r} is not a YouTube video id or URL")
        reasons[id_] = "excluded talk"
    if not keep_test_talks:
        reasons |= dict.fromkeys(sorted(tedxjp10k_videos()), "talk is in TEDxJP-10K")
    return reasons


def list_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """At any depth. Recordings are matched by name, so no two files may share one."""
    found: dict[str, Path] = {}
    for path in sorted(path for path in files_under(folder) if path.suffix.lower() in suffixes):
        if found.setdefault(path.name, path) != path:
            raise InputError(f"{found[path.name]} and {path} have one name; keep one of them")
    return list(found.values())


def find_recordings(folder: Path) -> dict[str, Path]:
    """Audio and video files by stem."""
    paths = sorted(list_files(folder, MEDIA), key=lambda path: MEDIA.index(path.suffix.lower()))
    return {path.stem: path for path in reversed(paths)}
