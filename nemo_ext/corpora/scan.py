"""Measure a FLAC or MP3 clip by checking each of its frames, without computing samples.

A scan can only vouch for a file. Whatever is damaged or merely unusual is left to the decoder.
"""

import hashlib
import os

from nemo_ext.audio import CHECKSUM_DIGITS, AudioFile, AudioInfo, open_bytes
from nemo_ext.corpora.scan_flac import scan_flac
from nemo_ext.corpora.scan_mp3 import scan_mp3

_SCANNERS = {b"fLa": scan_flac, b"ID3": scan_mp3}
_MAX_BYTES = 2**24  # a scan holds the file in memory


def scan_audio(file: AudioFile) -> AudioInfo | None:
    """What `measure_audio` would return, or None if it has to be asked."""
    try:
        with open_bytes(file) as source:
            start = source.read(3)
            scan = scan_mp3 if start.startswith(b"\xff") else _SCANNERS.get(start)
            if not scan or source.seek(0, os.SEEK_END) > _MAX_BYTES:
                return None
            source.seek(0)
            content = source.read()
    except OSError:
        return None
    shape = scan(content)
    return shape and AudioInfo(*shape, hashlib.sha256(content).hexdigest()[:CHECKSUM_DIGITS])
