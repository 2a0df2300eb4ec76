import select
import socket

import av
import numpy as np
import pytest
import soundfile

from nemo_ext.audio import AudioError, AudioFile, load_audio, measure_audio, stream_audio
from tests.support import tone, write, write_tone


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [
        ("a.wav", 8000, 1),
        ("a.wav", 44_100, 2),
        ("a.flac", 48_000, 2),
        ("a.mp3", 32_000, 1),
        ("a.ogg", 48_000, 1),
    ],
)
def test_any_file_gives_the_same_sound_at_16_khz(tmp_path, name, rate, channels):
    samples = load_audio(write_tone(tmp_path / name, 2.0, rate, 440, channels))
    assert len(samples) == pytest.approx(32_000, abs=400)
    assert np.abs(np.fft.rfft(samples, 16_000)).argmax() == 440
    assert samples.std() == pytest.approx(tone().std(), rel=0.06)


def test_channels_are_averaged_or_picked(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.hstack([0 * tone(), tone()]), 16_000, "FLOAT")
    np.testing.assert_allclose(load_audio(tmp_path / "a.wav"), tone()[:, 0] / 2)
    np.testing.assert_allclose(load_audio(tmp_path / "a.wav", channel=1), tone()[:, 0])
    with pytest.raises(AudioError, match="no channel 2"):
        load_audio(str(tmp_path / "a.wav"), channel=2)


def test_tags_in_another_encoding_do_not_stop_the_audio(tmp_path):
    path = write_tone(tmp_path / "a.mp3")
    path.write_bytes(
        path.read_bytes() + (b"TAG" + "日本語の題".encode("shift_jis")).ljust(128, b"\0")
    )
    assert measure_audio(AudioFile(path)).seconds == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("read", [load_audio, measure_audio])
@pytest.mark.parametrize(
    ("span", "filling"),
    [
        (slice(60_000, 70_000), bytes(10_000)),
        (slice(60_000, 60_002), b"xx"),
        (slice(60_000, None), b""),
    ],
    ids=["zeroed", "two bytes", "cut short"],
)
def test_damage_in_the_middle_is_found(tmp_path, read, span, filling):
    soundfile.write(tmp_path / "a.flac", np.random.default_rng(0).uniform(-1, 1, 80_000), 16_000)
    content = bytearray((tmp_path / "a.flac").read_bytes())
    content[span] = filling
    (tmp_path / "a.flac").write_bytes(content)
    with pytest.raises(AudioError, match="corrupt"):
        read(AudioFile(tmp_path / "a.flac"))


def test_an_m4a_whose_download_broke_off_is_not_taken_for_whole(tmp_path):
    frame = av.AudioFrame.from_ndarray(tone(8).T, format="flt", layout="mono")
    frame.rate = 16_000
    with av.open(path := tmp_path / "a.m4a", "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("aac", 16_000, layout="mono")
        container.mux(stream.encode(frame) + stream.encode(None))
    assert len(load_audio(path)) >= 8 * 16_000
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(AudioError, match=r"only [34]\.\d+ of its 8\.\d+ s"):
        list(stream_audio(path))


def test_a_flac_that_states_no_length_is_measured(tmp_path):
    content = bytearray(write_tone(tmp_path / "a.flac").read_bytes())
    content[22:26] = bytes(4)  # as an encoder leaves it when it writes to a pipe
    (tmp_path / "a.flac").write_bytes(content)
    assert measure_audio(AudioFile(tmp_path / "a.flac")).n_samples == 16_000


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.m4a", "aac"), ("a.opus", "libopus"), ("a.webm", "libopus"), ("a.mp3", "mp3")],
)
def test_padded_formats_are_not_taken_for_damaged(tmp_path, name, codec):
    frame = av.AudioFrame.from_ndarray(tone(1.01, 48_000).T, format="flt", layout="mono")
    frame.rate = 48_000
    with av.open(tmp_path / name, "w") as container:
        stream = container.add_stream(codec, 48_000, layout="mono")
        container.mux(stream.encode(frame) + stream.encode(None))
    assert measure_audio(AudioFile(tmp_path / name)).seconds == pytest.approx(1.01, abs=0.03)


@pytest.mark.parametrize("read", [load_audio, measure_audio])
@pytest.mark.parametrize(("samples", "message"), [([], "no samples"), ([0.0, np.nan], "NaN")])
def test_unusable_samples_are_named(tmp_path, read, samples, message):
    soundfile.write(tmp_path / "a.wav", samples, 16_000, "FLOAT")
    with pytest.raises(AudioError, match=message):
        read(AudioFile(tmp_path / "a.wav"))


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile {}\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls"],
)
def test_a_playlist_opens_no_other_file_or_address(tmp_path, playlist):
    private = write_tone(tmp_path / "private.mp3")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp3"
        for name in (private.name, private, url):
            with pytest.raises(AudioError):
                load_audio(write(tmp_path / "a.m3u8", playlist.format(name)))
        assert not select.select([server], [], [], 0)[0]


@pytest.mark.parametrize(("rate", "channels"), [(1, 1), (10**9, 1), (16_000, 100)])
def test_an_absurd_header_is_refused_before_resampling(tmp_path, rate, channels):
    soundfile.write(tmp_path / "a.wav", np.zeros((1000, channels)), rate)
    with pytest.raises(AudioError, match=f"{channels} channels at {rate} Hz"):
        load_audio(tmp_path / "a.wav")


def test_a_videos_sound_keeps_to_the_time_of_its_picture(tmp_path):
    with av.open(tmp_path / "late.mkv", "w") as container:
        video = container.add_stream("mpeg4", rate=1, width=16, height=16)
        audio = container.add_stream("pcm_s16le", rate=16_000, layout="mono")
        container.mux([*video.encode(av.VideoFrame(16, 16, "yuv420p")), *video.encode(None)])
        for second in (2, 5):
            frame = av.AudioFrame.from_ndarray(np.full((1, 16_000), 9999, np.int16), layout="mono")
            frame.rate, frame.pts = 16_000, second * 16_000
            container.mux(audio.encode(frame))
    seconds = load_audio(tmp_path / "late.mkv").reshape(-1, 16_000)
    assert (seconds.mean(1) > 0.1).tolist() == [False, False, True, False, False, True]


def test_a_bad_packet_is_skipped_in_listening_but_not_in_a_corpus(tmp_path, caplog):
    with av.open(tmp_path / "radio.aac", "w", format="adts") as container:
        stream = container.add_stream("aac", rate=16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone(4).T.copy(), "fltp", "mono")
        frame.rate = 16_000
        packets = [*stream.encode(frame), *stream.encode(None)]
        packets[30].update(b"\x7f" * packets[30].size)
        container.mux(packets)
    assert sum(map(len, stream_audio(tmp_path / "radio.aac"))) > 3.9 * 16_000
    assert "radio.aac: skipped 1 damaged audio packets" in caplog.text
    with pytest.raises(AudioError, match="corrupt after"):
        load_audio(tmp_path / "radio.aac")
