import io
import random

import numpy as np
import pytest
import soundfile

from nemo_ext.audio import AudioFile, measure_audio
from nemo_ext.corpora.scan import scan_audio


def noise(format, rate=16_000, channels=1, n_samples=30_001):
    buffer = io.BytesIO()
    samples = np.random.default_rng(0).uniform(-0.5, 0.5, (n_samples, channels))
    soundfile.write(buffer, samples, rate, format=format)
    return buffer.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "clip").write_bytes(content)
        return AudioFile(tmp_path / "clip")

    return save


@pytest.mark.parametrize("format", ["FLAC", "MP3"])
@pytest.mark.parametrize("rate", [8000, 16_000, 44_100, 48_000])
@pytest.mark.parametrize("channels", [1, 2])
def test_a_scan_gives_what_decoding_gives(saved, format, rate, channels):
    file = saved(noise(format, rate, channels))
    assert scan_audio(file) == measure_audio(file)


@pytest.mark.parametrize("n_samples", [100, 4096, 4097, 8192, 4096 * 130 + 300])
def test_any_last_flac_frame_is_counted(saved, n_samples):
    assert scan_audio(saved(noise("FLAC", n_samples=n_samples))).n_samples == n_samples


def test_real_common_voice_clips_are_scanned(shared_data):
    for path in sorted(shared_data.glob("commonvoice/ja/clips/*.mp3"))[::20]:
        assert scan_audio(AudioFile(path)) == measure_audio(AudioFile(path))


@pytest.mark.parametrize(
    ("format", "rate", "channels"), [("FLAC", 16_000, 1), ("MP3", 16_000, 1), ("MP3", 48_000, 2)]
)
def test_a_scan_never_vouches_for_what_decodes_otherwise(saved, format, rate, channels):
    whole, rng, n_refused = noise(format, rate, channels), random.Random(0), 0
    for _ in range(300):
        content = bytearray(whole)
        start, size = rng.randrange(rng.choice([250, len(whole)])), rng.choice([1, 20, 2000])
        content[start : start + size] = rng.choice([b"", bytes(size), rng.randbytes(size)])
        file = saved(content)
        if info := scan_audio(file):
            assert info == measure_audio(file)
        n_refused += not info
    assert n_refused > 100


@pytest.mark.parametrize("format", ["FLAC", "MP3"])
def test_no_file_cut_short_is_vouched_for(saved, format):
    whole = noise(format)
    assert not any(scan_audio(saved(whole[:n])) for n in [*range(200), len(whole) - 1])


def test_a_flac_that_lacks_a_whole_frame_is_not_vouched_for(saved):
    whole = noise("FLAC")
    start = whole.index(b"\xff\xf8")
    second, third = (whole.index(whole[start : start + 4] + bytes([n])) for n in (1, 2))
    assert scan_audio(saved(whole[:second] + whole[third:])) is None


@pytest.mark.parametrize(
    ("first_bit", "bits"), [(53, "1" * 9), (79, "100")], ids=["big values", "block type"]
)
def test_impossible_side_information_is_not_vouched_for(saved, first_bit, bits):
    content = bytearray(noise("MP3"))
    start = content.index(b"\xff\xf3", len(content) // 2)
    head = np.unpackbits(np.frombuffer(content[start : start + 13], np.uint8))
    head[first_bit : first_bit + len(bits)] = list(map(int, bits))
    content[start : start + 13] = np.packbits(head).tobytes()
    assert scan_audio(saved(content)) is None
    with pytest.raises(OSError, match="corrupt"):
        measure_audio(saved(content))
