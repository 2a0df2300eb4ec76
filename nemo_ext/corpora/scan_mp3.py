"""The length of an MP3 file whose frames follow each other and hold valid side information.

MP3 has no checksum of its audio. These two faults are the ones that stop FFmpeg's decoder.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

# By the second byte of a Layer III header without CRC: MPEG-1, 2 and 2.5.
_MPEG1 = 0xFB
_RATES = {
    0xFB: (44_100, 48_000, 32_000),
    0xF3: (22_050, 24_000, 16_000),
    0xE3: (11_025, 12_000, 8000),
}
_MPEG1_KBPS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_MPEG2_KBPS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_MAX_BIG_VALUES = 288
_DECODER_DELAY = 529  # samples
# Of a header's last byte. FFmpeg skips ahead to the first two frames that agree in them.
_STEADY_BITS = 0xCF
_MIN_FRAMES = 16  # FFmpeg may not take fewer for MP3


class _Format(NamedTuple):
    rate: int
    n_channels: int
    frame_samples: int
    side_end: int  # bytes of header and side information
    frame_bytes: dict[bytes, int]  # by header
    fields: np.ndarray  # (granules, 12) bit positions: big_values, window switch, block type


def scan_mp3(content: bytes) -> tuple[int, int, int] | None:
    """(rate, samples, channels), or None for a file that only decoding can judge."""
    start = 0
    if content.startswith(b"ID3"):
        start = 10 + sum(byte << 21 - 7 * n for n, byte in enumerate(content[6:10]))
        if content[3:6] not in (b"\3\0\0", b"\4\0\0") or max(content[6:10], default=0) > 127:
            return None
    header = content[start : start + 4]
    if len(header) < 4 or header[1] not in _RATES or header[2] >> 2 & 3 == 3:
        return None
    form = _format(header[1], header[2] >> 2 & 3, 1 if header[3] >> 6 == 3 else 2)
    heads, position, size_of, side_end = [], start, form.frame_bytes.get, form.side_end
    while size := size_of(content[position : position + 4]):
        heads.append(content[position : position + side_end])
        position += size
    if position != len(content) or len(heads) < _MIN_FRAMES or not _are_valid(heads, form):
        return None
    # Other encoders' notes on the length, which FFmpeg may apply.
    if content.startswith(b"VBRI", start + 36) or b"iTunSMPB" in content[:start]:
        return None
    n_samples = len(heads) * form.frame_samples
    tag = content[start + side_end : start + form.frame_bytes[header]]
    if tag.startswith((b"Xing", b"Info")):
        # A frame without audio, which tells how much the encoder added at each end.
        declared = b"\0\0\0\x0f" + (len(heads) - 1).to_bytes(4) + (position - start).to_bytes(4)
        if tag[4:16] != declared or tag[120:124] not in (b"LAME", b"Lavf", b"Lavc"):
            return None
        delay, padding = divmod(int.from_bytes(tag[141:144]), 4096)
        n_samples -= form.frame_samples + delay + max(padding, _DECODER_DELAY)
        del heads[0]
    if (heads[0][3] ^ heads[1][3]) & _STEADY_BITS:
        return None
    return form.rate, n_samples, form.n_channels


def _are_valid(heads: list[bytes], form: _Format) -> bool:
    bits = np.unpackbits(np.frombuffer(b"".join(heads), np.uint8)).reshape(len(heads), -1)
    fields = bits[:, form.fields] @ (1 << np.arange(11, -1, -1))
    # 0b100 is a switched window of block type 0, which is forbidden.
    return not ((fields >> 3 > _MAX_BIG_VALUES) | (fields & 7 == 0b100)).any()


@cache
def _format(version: int, rate_code: int, n_channels: int) -> _Format:
    rate, is_mono = _RATES[version][rate_code], n_channels == 1
    # In bits: where the granules start, the size of one, and the place of its window switch.
    if version == _MPEG1:
        n_granules, all_kbps, first, size, switch = 2, _MPEG1_KBPS, 50 if is_mono else 52, 59, 33
    else:
        n_granules, all_kbps, first, size, switch = 1, _MPEG2_KBPS, 41 if is_mono else 42, 63, 38
    frame_bytes = {
        bytes((0xFF, version, code << 4 | rate_code << 2 | flags, mode)): (
            72_000 * n_granules * kbps // rate + (flags >> 1)
        )
        for code, kbps in enumerate(all_kbps, 1)
        for flags in range(4)  # padding and private bits
        for mode in (range(0xC0, 0x100) if is_mono else range(0xC0))
    }
    granules = first + size * np.arange(n_granules * n_channels)
    fields = granules[:, None] + [*range(12, 21), *range(switch, switch + 3)]
    side_end = (first + size * len(granules)) // 8
    return _Format(rate, n_channels, 576 * n_granules, side_end, frame_bytes, fields)
