// An assessment, in words and as a chart.

import { chart } from "./chart.js";
import { button, html } from "./dom.js";
import { kana } from "./kana.js";
import { play, stopPlaying } from "./player.js";

// Each verdict's sign, headline and advice.
const VERDICTS = {
  heard: ["♪", "This is what was heard", "Type what you meant to say to have it checked."],
  correct: ["✓", "That sounds right", "No fault was heard in the sounds or the accent."],
  faults: ["!", null, "Listen to yourself, then try again."],
  unsure: ["?", "Hard to tell", "No fault is certain. Try again, a little more slowly."],
  silence: ["…", "Nothing was heard", "Check the microphone, and speak closer to it."],
  noise: ["≈", "That sounded like noise", "No speech was found. Try somewhere quieter."],
  different: ["≠", "That sounded like something else", "Check the text, then say it again."],
};
const KINDS = {
  accent: "Accent",
  long_vowel: "Vowel length",
  geminate: "Double consonant (ッ)",
  moraic_n: "Nasal (ン)",
  changed: "Changed sound",
  missing: "Missing sound",
  extra: "Extra sound",
};
const CONTEXT_SECONDS = 0.1; // played on each side of a finding, which may itself take no time
const MAX_WORD_MORAE = 12;

/** `sound` is the clip's AudioBuffer, or null. */
export function report(result, sound) {
  const faults = result.faults.map((each, i) => ({ ...each, tone: "fault", label: `${i + 1}` }));
  const unsure = result.unsure.map((each) => ({ ...each, tone: "unsure", label: "?" }));
  let isPlaying = false;
  const playAll = button({ class: "play" }, () =>
    isPlaying ? stopPlaying() : playPart(0, sound.duration), "Play all");
  const playPart = (start, end) =>
    sound && play(sound, Math.max(start, 0), end, (time) => {
      drawn?.showTime(time);
      if (isPlaying === (time !== null)) return;
      isPlaying = time !== null;
      playAll.textContent = isPlaying ? "Stop playing" : "Play all";
    });
  const drawn = result.morae.length ? chart(result, [...faults, ...unsure], playPart) : null;
  const hint = sound
    ? drawn && "Click a mora to hear it, or use the arrow keys and Enter."
    : "This browser cannot play this kind of file.";
  const cards = [
    [
      verdict(result),
      ["heard", "different"].includes(result.verdict) && comparison(result),
      list("Faults", faults, sound && playPart),
      list("Unsure", unsure, sound && playPart),
    ],
    [
      html("div", { class: "actions" }, sound && playAll, hint && html("small", {}, hint)),
      drawn?.element,
    ],
  ];
  return cards.map((parts) => html("section", { class: "card" }, parts));
}

function verdict({ verdict: name, faults }) {
  const [sign, headline, advice] = VERDICTS[name];
  const count = faults.length === 1 ? "One thing" : `${faults.length} things`;
  return html(
    "div",
    { class: `verdict is-${name}`, role: "alert" },
    html("span", { class: "sign", "aria-hidden": true }, sign),
    html("div", {}, html("h2", {}, headline ?? `${count} to work on`), html("p", {}, advice)),
  );
}

/** For the verdicts at which the chart has no expected morae to compare with. */
function comparison({ heard, expected }) {
  if (!heard.length) return null;
  const isWord = Math.max(heard.length, expected?.length ?? 0) <= MAX_WORD_MORAE;
  return pair(heard.join(""), expected?.join(""), isWord ? "word" : "sentence");
}

function pair(heard, expected, size) {
  const line = (name, marked, role) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, kana(marked || "–", role)));
  return html(
    "dl",
    { class: `pair ${size}` },
    line("Heard", heard, "heard"),
    expected !== undefined && line("Expected", expected, "expected"),
  );
}

function list(title, findings, playPart) {
  if (!findings.length) return null;
  const item = ({ kind, message, heard, expected, start, end, confidence, tone, label }) => {
    const time = `${start.toFixed(2)}${end > start ? `–${end.toFixed(2)}` : ""} s`;
    const listen = () => playPart(start - CONTEXT_SECONDS, end + CONTEXT_SECONDS);
    return html(
      "li",
      { class: tone },
      html("span", { class: "badge" }, label),
      html("h4", {}, KINDS[kind]),
      playPart && button({ class: "play", "aria-label": `Play ${time}` }, listen, "Play"),
      html(
        "div",
        {},
        html("p", {}, message),
        pair(heard, expected, "part"),
        html("small", {}, `${time} · ${Math.round(100 * confidence)}% confidence`),
      ),
    );
  };
  const items = html("ol", {}, findings.map(item));
  return html("div", { class: "findings" }, html("h3", {}, title), items);
}
