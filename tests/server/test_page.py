"""The page in headless Chromium. Set KIKITORI_SCREENSHOTS to a folder to keep its pictures."""

import csv
import json
import os
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from scipy.signal import correlate

from nemo_ext.assess import expected
from nemo_ext.assess.results import Assessment, Fault
from nemo_ext.audio import load_audio
from nemo_ext.errors import InputError
from nemo_ext.server.examiner import Examiner, load_assessor
from tests.server.fake_assessor import WRONG_ACCENT, said
from tests.server.harness import wav

KEY = "s3(cret)/key="
REMOTE = "classroom.test"  # the test's own server, under a name that is no secure context
PHONE = {"width": 360, "height": 740}
SWEEP = 0.2 * np.sin(np.cumsum(np.linspace(0.05, 0.3, 6400)))
SPY_ON_PLAYING = """
    window.played = [];
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function (when, ...part) {
        played.push(part);
        start.call(this, when, ...part);
    };
"""


def long_sentence():
    words = (
        "キノオノ {}ニ トモダチト イッショニ トオキョオノ ビジュツ'カンエ イキマ'シタガ "
        "{}ガ フッテイタ'ノデ エ'キノ チカ'クノ {} コオヒ'イオ ノミナ'ガラ "
        "シャシンオ ミ'テ スゴシマ'シタ"
    )
    heard = words.format("ゴゴ'", "アメ", "キッサ'テンデ")
    wanted = words.format("ゴ'ゴ", "ア'メ", "キッサ'テンデ")
    result = said("faults", heard, wanted, start=2, mora_seconds=(0.14, 0.1, 0.16, 0.04, 0.15))
    span = [(mora.start, mora.end) for mora in result.morae]
    faults = (
        Fault("accent", "ゴ'ゴニ", "ゴゴ'ニ", span[4][0], span[6][1], 0.96, "Fall after ゴ."),
        Fault("geminate", "ッテ", "テ", span[38][0], span[38][0], 0.88, "Hold <b>ッ</b> longer."),
    )
    doubt = Fault("accent", "ア'メガ", "アメガ", span[33][0], span[35][1], 0.55, "It may be flat.")
    return replace(result, faults=faults, unsure=(doubt,))


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    """Chromium reads this file each time that a page opens the microphone."""
    return tmp_path_factory.mktemp("microphone") / "clip.wav"


@pytest.fixture(scope="module")
def browser(microphone):
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on the PATH")
    flags = [
        "--disable-gpu",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}",
        f"--host-resolver-rules=MAP {REMOTE} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def page(browser, serve):
    """Closed before the server is. No script may fail, or ask for what the policy forbids."""
    with browser.new_context(viewport={"width": 1000, "height": 800}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        page.add_init_script(SPY_ON_PLAYING)
        context.grant_permissions(["microphone"])
        yield page
    assert not errors


@pytest.fixture
def photograph(page):
    def take(name):
        if folder := os.environ.get("KIKITORI_SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)

    return take


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def upload(page, file):
    name, content = file
    page.set_input_files("#file", {"name": name, "mimeType": "audio/wav", "buffer": content})


def record(page, microphone, samples):
    # Chromium plays the file in a loop.
    microphone.write_bytes(wav(np.pad(samples, (3200, 160_000)))[1])
    press(page, "Record")
    page.get_by_text("Speak now").wait_for()
    page.wait_for_timeout(len(samples) / 16 + 500)
    press(page, "Stop")


def last_played(page):
    start, seconds = page.evaluate("played.at(-1)")
    return pytest.approx((start, start + seconds), abs=0.01)


def test_a_recorded_word(page, serve, assessor, microphone, photograph):
    page.goto(str(serve().http.base_url))
    page.fill("#text", "飴")
    expect(page.get_by_role("link", name="Live captions")).to_be_hidden()
    photograph("empty")
    record(page, microphone, SWEEP)
    expect(page.locator("h2")).to_have_text("One thing to work on")
    [(samples, expectation)] = assessor.calls
    assert expectation == expected.expect("飴", None)
    # Noise suppression or gain control would change the level.
    assert np.linalg.norm(samples) == pytest.approx(np.linalg.norm(SWEEP), rel=0.1)
    assert correlate(samples, SWEEP).max() > 0.3 * SWEEP @ SWEEP
    expect(page.locator("li")).to_contain_text("0.30–0.62 s · 97%")
    expect(page.locator(".score .fall.heard")).to_have_count(1)
    expect(page.locator(".score .fall.expected")).to_have_count(0)
    photograph("word")

    page.locator(".mora").first.click()
    assert last_played(page) == (0.3, 0.46)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    assert last_played(page) == (0.46, 0.62)
    press(page, "Play all")
    assert last_played(page) == (0, len(samples) / 16_000)

    assessor.answer = said("correct", "ア'メ", "ア'メ")
    page.fill("#reading", "ア'メ")
    page.keyboard.press("Enter")
    expect(page.locator("h2")).to_have_text("That sounds right")
    assert assessor.calls[-1][1] == expected.expect(None, "ア'メ")
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    photograph("word-phone-dark")


def test_an_uploaded_sentence_and_the_other_verdicts(page, serve, assessor, photograph):
    result = assessor.answer = long_sentence()
    page.goto(str(serve().http.base_url))
    page.fill("#text", "昨日の午後に友達と一緒に東京の美術館へ行きましたが")
    upload(page, wav(np.zeros(round(result.duration * 16_000))))
    expect(page.locator(".mora")).to_have_count(len(result.morae))
    expect(page.locator("li.fault").last).to_contain_text("Hold <b>ッ</b> longer.")
    expect(page.locator("li.unsure")).to_contain_text("55%")
    photograph("sentence")

    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    page.locator(".row").nth(8).wait_for()
    photograph("sentence-phone-dark")
    boxes = "all => all.map(each => each.getBoundingClientRect().toJSON())"
    cells = page.locator(".mora").evaluate_all(boxes)
    assert all(cell["width"] > 35 and cell["right"] < PHONE["width"] for cell in cells)
    for role, field in (("heard", "mora"), ("expected", "expected")):
        marks = page.locator(f".score .fall.{role} line").evaluate_all(boxes)
        pairs = zip(cells, result.morae, strict=True)
        ends = [cell["right"] for cell, mora in pairs if "'" in getattr(mora, field)]
        assert [mark["x"] for mark in marks] == pytest.approx(ends, abs=2)

    for assessor.answer, headline in (
        (Assessment("silence", 1), "Nothing was heard"),
        (Assessment("noise", 1), "like noise"),
        (replace(said("different", "ネ'コ"), expected=("ア", "メ")), "something else"),
        (replace(said("heard", "キョ'オ"), pitch_hertz=(0.0,) * 100), "what was heard"),
    ):
        page.keyboard.press("Enter")
        expect(page.locator("h2")).to_contain_text(headline)
        expect(page.locator(".mora")).to_have_count(len(assessor.answer.morae))
        photograph(assessor.answer.verdict)
    assert "NaN" not in page.inner_html("#result")


def test_a_key_and_what_can_go_wrong(page, serve, assessor, monkeypatch, photograph):
    server, status = serve(key=KEY, examiner=Examiner(lambda: assessor)), page.locator("#task p")

    def enter(key):
        page.fill("#key", key)
        page.keyboard.press("Enter")

    page.goto(f"http://{REMOTE}:{server.port}")
    enter("wrong")
    expect(page.locator("#page-status")).to_have_text("That key is wrong.")
    photograph("key")
    enter(KEY)
    press(page, "Record")
    expect(status).to_contain_text("only on https:// or localhost")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "nemo_ext.assess.expected", None)
        upload(page, wav(SWEEP))
        expect(status).to_contain_text("kikitori[assess]")
    upload(page, ("notes.wav", b"not audio"))
    expect(status).to_contain_text("not an audio file")

    assessor.may_answer.clear()
    page.evaluate(
        """bytes => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], "clip.wav"));
            document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }""",
        list(wav(SWEEP[:800])[1]),
    )
    expect(status).to_contain_text("Loading the assessment model")
    photograph("loading")
    assessor.may_answer.set()
    expect(page.locator("li")).to_contain_text(WRONG_ACCENT.faults[0].message)

    page.context.clear_permissions()
    page.context.grant_permissions([])
    page.goto(str(server.http.base_url))
    enter(KEY)
    press(page, "Record")
    expect(status).to_contain_text("The microphone is blocked")


def test_live_captions(page, serve, recognizer, clips, microphone, photograph):
    server, messages = serve(recognizer, key=KEY), []
    page.on(
        "websocket", lambda ws: ws.on("framereceived", lambda m: messages.append(json.loads(m)))
    )
    microphone.write_bytes(wav(clips[0])[1])
    page.goto(f"{server.http.base_url}#live")
    page.fill("#key", KEY)
    page.keyboard.press("Enter")
    page.select_option("#decoder", "ctc")
    page.select_option("#lookahead", "80")
    press(page, "Start")
    expect(page.locator("#partial")).to_have_text(re.compile(".."), timeout=10_000)
    photograph("live")
    press(page, "Stop")
    expect(page.get_by_role("button", name="Start")).to_be_enabled()
    assert messages[0].items() >= {"decoder": "ctc", "lookahead_ms": 80}.items()
    assert messages[-1]["type"] == "done"
    finals = [message["text"] for message in messages if message["type"] == "final"]
    assert finals and page.locator("#finals p").all_text_contents() == finals
    expect(page.locator("#partial")).to_be_empty()

    # This model has no accent heads, so the server's side of them is played by the test.
    def answer(socket):
        assert "decoder=accent" in socket.url
        socket.send(json.dumps({"type": "final", "text": "キョ'オワア'メデス"}))
        socket.send(json.dumps({"type": "error", "error": {"message": "the server fell behind"}}))
        socket.close()

    card = {"decoders": ["accent"], "lookaheads_ms": [0]}
    page.route("**/v1/models", lambda route: route.fulfill(json={"data": [card]}))
    page.route_web_socket("**/v1/live?*", answer)
    page.reload()
    page.fill("#key", KEY)
    page.keyboard.press("Enter")
    press(page, "Start")
    expect(page.locator("#captions .nucleus")).to_have_text(["キョ'", "ア'"])
    expect(page.locator("#live-status")).to_have_text("The server fell behind")
    photograph("live-accent")


def test_a_real_voice_and_the_real_model(shared_data, page, serve, microphone, photograph):
    folder = shared_data / "words-tofugu"
    if not folder.is_dir():
        pytest.skip("needs words-tofugu in ../shared/data")
    with (folder / "clips.tsv").open(encoding="utf-8") as file:
        row = next(row for row in csv.DictReader(file, delimiter="\t") if row["text"] == "音楽")
    examiner = Examiner(lambda: load_assessor(None, None))
    try:
        examiner.warm()
    except InputError as error:
        if "the hub" not in str(error):
            raise
        pytest.skip(str(error))

    page.goto(str(serve(examiner=examiner).http.base_url))
    page.fill("#text", row["text"])
    record(page, microphone, load_audio(folder / row["path"]))
    page.locator("h2").wait_for()
    photograph("real-correct")
    expect(page.locator("h2")).to_have_text("That sounds right")
    expect(page.locator(".mora .heard")).to_have_text(["オ'", "ン", "ガ", "ク"])

    page.fill("#reading", "オンガ'ク")
    page.keyboard.press("Enter")
    page.locator("h2").wait_for()
    photograph("real-fault")
    expect(page.locator("li.fault h4")).to_have_text(["Accent"])
