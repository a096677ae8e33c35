"""The pages, in a real browser."""

import csv
import dataclasses
import shutil
from pathlib import Path

import numpy as np
import pympi
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

import earwise
from tests.material import RATE, conversation, in_turn, phrase

HOSTILE = "<b>&'\"=1 <img src=x onerror=alert(1)> #?%20{{7*7}}<!--<script>.wav"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Open a file. An error in the page, or any request for something else, fails the test."""
    faults, contexts = [], []

    def open_page(path, **settings):
        contexts.append(browser.new_context(offline=True, **settings))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on(
            "request", lambda r: r.url.endswith(".html") or "blob:" in r.url or faults.append(r)
        )
        page.goto(Path(path).absolute().as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def position(page):
    return float(page.get_by_role("slider").first.get_attribute("aria-valuenow"))


def until(page, condition):
    """Playwright's own waiting evaluates text, which the page's policy forbids."""
    for _ in range(3000):
        if page.evaluate(condition):
            return
        page.wait_for_timeout(10)
    pytest.fail(condition)


def decoded(page):
    """The page's sound, as the browser decodes it."""
    chunks = [part.partition("<")[0] for part in Path("r.html").read_text().split('"sound">')[1:]]
    return np.array(page.evaluate("""async (chunks) => {
        const bytes = Uint8Array.from(chunks.map(atob).join(""), (c) => c.charCodeAt(0));
        const sound = await new OfflineAudioContext(1, 1, 16000).decodeAudioData(bytes.buffer);
        return [...sound.getChannelData(0)];
    }""", chunks))  # fmt: skip


def test_the_player_seeks_skips_and_obeys_the_keyboard(earwise_command, visit, talk):
    earwise_command("listen", talk, "--report", "r.html")
    page, result = visit("r.html"), earwise.listen(talk)
    segments = result.speech.segments
    expect(page.get_by_text(result.verdict)).to_be_visible()
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_enabled()
    assert page.locator("tbody tr").count() == len(segments)

    timeline = page.locator("canvas")
    timeline.click(position={"x": timeline.bounding_box()["width"] / 2, "y": 90})
    page.keyboard.press("Space")
    assert 0 <= position(page) - result.duration_s / 2 + 0.02 < 2
    for keys, expected in (["Home", "n", "n"], segments[1][0]), (["p"], segments[0][0]):
        for key in keys:
            page.keyboard.press(key)
        assert position(page) == pytest.approx(expected, abs=0.006)
        assert page.evaluate("audio.currentTime") == pytest.approx(expected, abs=0.006)

    page.get_by_role("button", name="Worst noise").click()
    assert 0 <= position(page) - result.noise.worst_s[0] + 0.02 < 2
    page.reload()
    page.get_by_label("Skip pauses").check()
    page.get_by_role("button", name="Play", exact=True).click()
    until(page, f"audio.paused && audio.currentTime > {segments[-1][0]}")
    played = page.evaluate("Array.from(p = audio.played, (_, i) => [p.start(i), p.end(i)])")
    np.testing.assert_allclose(
        [a for a, b in played if b - a > 0.5], np.array(segments)[:, 0], atol=0.01
    )
    assert np.diff(played).sum() < result.speech.speech_s + 2


def test_a_quiet_part_in_opposite_phase_is_audible_and_in_time(earwise_command, visit):
    samples = conversation()[0]
    soundfile.write("a.wav", 0.003 * np.c_[samples, -samples], RATE, "FLOAT")
    earwise_command("listen", "a.wav", "--report", "r.html", "--start", "0:02.5", "--end", 8)
    heard, part = decoded(page := visit("r.html")), samples[5 * RATE // 2 : 8 * RATE]
    assert np.corrcoef(heard[: len(part)], part)[0, 1] > 0.95
    assert (0.5 < np.abs(heard).max() < 1.1, position(page)) == (True, 2.5)


def test_the_picture_puts_a_tone_at_its_time_and_frequency(earwise_command, visit):
    time_s = np.arange(60 * RATE) / RATE
    soundfile.write("a.wav", np.sin(2 * np.pi * 1000 * time_s) * (abs(time_s - 45) < 1) / 2, RATE)
    earwise_command("listen", "a.wav", "--report", "r.html")
    page = visit("r.html")
    for from_s, span_s in ((0, 60), (42, 5)):  # from a coarse layer, and from fine tiles
        page.evaluate(f"timeline.view({from_s}, {span_s})")
        until(page, "[...timeline.images.values()].every(image => image.complete)")
        green = page.evaluate("""() => { timeline.draw();
            const pen = timeline.picture.getContext("2d");
            const {data} = pen.getImageData(0, 22, timeline.width, 210);
            return [...data.filter((_, i) => i % 4 == 1)] }""")
        bright = np.reshape(green, (210, -1)) > 150
        bright[:, :70] = False  # the labels
        rows, columns = np.nonzero(bright)
        assert from_s + span_s * np.median(columns) / bright.shape[1] == pytest.approx(45, abs=0.1)
        assert 185 * (7246 / 185) ** (1 - np.median(rows) / 210) == pytest.approx(1000, rel=0.1)


def test_names_stay_text_and_the_downloads_are_the_labels(earwise_command, visit, talk):
    talk.rename(talk.with_name(HOSTILE))
    earwise_command("listen", talk.with_name(HOSTILE), "--report", "r.html")
    page, segments = visit("r.html"), earwise.detect_speech(HOSTILE).segments
    assert page.locator("h1").text_content() == HOSTILE
    assert page.locator("b, img").count() == 0
    for title in ("RTTM", "CSV", "Praat TextGrid"):
        with page.expect_download() as download:
            page.get_by_role("link", name=title).click()
        download.value.save_as(title)
    rows = list(csv.DictReader(Path("CSV").read_text().splitlines()))
    assert [(r["file"], float(r["start_s"]), float(r["end_s"])) for r in rows] == [
        (HOSTILE, *s) for s in segments
    ]
    intervals = pympi.Praat.TextGrid("Praat TextGrid").get_tier("speech").get_intervals()
    assert [(a, b) for a, b, text in intervals if text] == segments
    assert [len(line.split()) for line in Path("RTTM").read_text().splitlines()] == [10] * 3


def test_thousands_of_segments_on_a_dark_phone(visit, tmp_path):
    result = earwise.listen((conversation()[0], RATE))
    many = [(n / 1000, (n + 1) / 1000) for n in range(0, 10_000, 2)]
    speech = dataclasses.replace(result.speech, segments=many, confidence=[0.9] * len(many))
    earwise.write_report(dataclasses.replace(result, speech=speech), tmp_path / "r.html")
    phone = {"viewport": {"width": 340, "height": 700}, "is_mobile": True, "has_touch": True}
    page = visit(tmp_path / "r.html", color_scheme="dark", **phone)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(19, 22, 28)"
    assert page.locator("tbody tr").count() == 50
    page.get_by_label("Next page").tap()
    expect(page.get_by_role("status")).to_have_text("51 to 100 of 5,000")
    page.locator("canvas").tap(position={"x": 250, "y": 90})
    assert position(page) > 0.7 * result.duration_s


def test_the_overview_puts_the_worst_first_sorts_and_links(earwise_command, visit, tmp_path):
    (tmp_path / "c").mkdir()
    for name, noise_db in {"a.wav": -80, HOSTILE: -25, "c.wav": -45}.items():
        soundfile.write(
            tmp_path / "c" / name, in_turn([phrase("john")], noise_db)[0], RATE, "FLOAT"
        )
    soundfile.write("c/silent.wav", np.zeros(RATE), RATE)
    Path("c/z.wav").write_text("words")
    earwise_command("listen", "c", "--report", "site", "-j", 1)
    page = visit("site/index.html")

    def order():
        return page.locator("td:nth-child(2)").all_text_contents()

    assert order() == ["z.wav", "silent.wav", HOSTILE, "c.wav", "a.wav"]
    page.get_by_role("button", name="SNR").press("Enter")
    assert order()[:3] == [HOSTILE, "c.wav", "a.wav"]
    page.get_by_role("button", name="SNR").click()
    assert order()[:3] == ["a.wav", "c.wav", HOSTILE]
    page.get_by_role("searchbox").fill("<B>")
    page.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text(HOSTILE)
