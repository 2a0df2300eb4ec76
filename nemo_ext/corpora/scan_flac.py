"""The length of a FLAC file whose frames are all there and all match their checksums."""

import numpy as np
from fastcrc import crc16

# The magic word, then the header of the stream information, which may be the last block.
_STARTS = (b"fLaC\x00\0\0\x22", b"fLaC\x80\0\0\x22")
_PLAIN_BLOCKS = (1, 3, 4)  # padding, seek table, comments
_SYNC = b"\xff\xf8"  # starts each frame of a stream with one block size
# By their codes in a frame's header.
_RATES = dict(enumerate((8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 96_000), 4))
_BITS = {1: 8, 4: 16, 6: 24}
_BLOCKS = {1: 192} | {n: 144 << n for n in range(2, 6)} | {n: 1 << n for n in range(8, 16)}
_MIN_FRAME_BYTES = 9


def scan_flac(content: bytes) -> tuple[int, int, int] | None:
    """(rate, samples, channels), or None for a file that only decoding can judge."""
    if not content.startswith(_STARTS):
        return None
    frames = _frames(content)
    if not frames:
        return None
    block = int.from_bytes(content[10:12])
    info = int.from_bytes(content[18:26])
    rate, n_channels, bits = info >> 44, (info >> 41 & 7) + 1, (info >> 36 & 31) + 1
    n_samples = info & (2**36 - 1)
    # The stream information has no checksum, so the frames must bear it out.
    first, last = (_header(content[start : start + 16]) for start in (frames[0], frames[-1]))
    n_last = n_samples - block * (len(frames) - 1)
    if first != (rate, n_channels, bits, min(block, n_samples)):
        return None
    return (rate, n_samples, n_channels) if last == (rate, n_channels, bits, n_last) else None


def _frames(content: bytes) -> list[int]:
    """Where each frame starts; empty unless sound frames fill the file after its metadata."""
    start, is_last = 42, content[4] >> 7
    while not is_last:
        if start >= len(content) or content[start] & 127 not in _PLAIN_BLOCKS:
            return []
        is_last = content[start] >> 7
        start += 4 + int.from_bytes(content[start + 1 : start + 4])
    if not content.startswith(_SYNC, start) or len(content) - start < _MIN_FRAME_BYTES:
        return []
    view, starts = memoryview(content), [start]
    # NumPy finds the codes several times as fast as bytes.find.
    data = np.frombuffer(content, np.uint8)
    codes = np.flatnonzero(data[: 1 - _MIN_FRAME_BYTES] == _SYNC[0])
    # The sync code also occurs inside frames. A frame ends with its CRC, which makes the CRC 0.
    for end in codes[(data[codes + 1] == _SYNC[1]) & (codes > start)].tolist():
        if not crc16.umts(view[starts[-1] : end]):
            starts.append(end)
    return [] if crc16.umts(view[starts[-1] :]) else starts


def _header(frame: bytes) -> tuple[int | None, int, int | None, int | None]:
    """(rate, channels, bits, samples)."""
    size_code, layout = frame[2] >> 4, frame[3] >> 4
    n_samples = _BLOCKS.get(size_code)
    if size_code in (6, 7):  # spelt out in 1 or 2 bytes after the frame's number, coded like UTF-8
        start = 4 + max(1, 8 - (frame[4] ^ 255).bit_length())
        n_samples = int.from_bytes(frame[start : start + size_code - 5]) + 1
    n_channels = layout + 1 if layout < 8 else 2
    return _RATES.get(frame[2] & 15), n_channels, _BITS.get(frame[3] >> 1 & 7), n_samples
