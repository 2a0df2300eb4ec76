// The pitch contour over the morae, each of which is a button that plays it.

import { button, html, svg } from "./dom.js";
import { isNucleus, kana, unmarked } from "./kana.js";
import { layOut, pitchScale } from "./layout.js";
import { fall, plot } from "./plot.js";

const ONE_ROW_PX = 220;
const ROW_PX = 140;

/** Gives `{ element, showTime }`. `onPlay` gets a start and an end. */
export function chart({ morae, pitch_hertz: hertz }, findings, onPlay) {
  const scale = pitchScale(hertz, morae);
  const hasExpected = morae.some((mora) => mora.expected);
  const buttons = morae.map((mora) => moraButton(mora, hasExpected, onPlay));
  const score = html("div", { class: "score", role: "group", "aria-label": "Morae" });
  moveWithArrows(score, buttons);

  let drawnWidth = 0;
  const draw = () => {
    const width = score.clientWidth;
    if (!width || width === drawnWidth) return;
    drawnWidth = width;
    const [rows, focused] = [layOut(morae, width), document.activeElement];
    const drawing = { morae, findings, scale, height: rows.length > 1 ? ROW_PX : ONE_ROW_PX };
    const place = ({ index, left, right }, at, row) => {
      const { style } = buttons[index];
      style.marginLeft = `${left - (row[at - 1]?.right ?? 0)}px`;
      style.width = `${right - left}px`;
      style.paddingTop = `${drawing.height}px`;
      return buttons[index];
    };
    const narrowest = Math.min(...rows.flat().map(({ left, right }) => right - left));
    score.style.setProperty("--room", `${narrowest}px`); // one size of kana for all
    score.replaceChildren(
      ...rows.map((row) => html("div", { class: "row" }, plot(row, drawing), row.map(place))),
    );
    if (buttons.includes(focused)) focused.focus({ preventScroll: true });
  };
  // In the next frame, since drawing changes the height that is being observed.
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(score);

  const showTime = (time) =>
    morae.forEach(({ start, end }, index) =>
      buttons[index].classList.toggle("playing", time !== null && start <= time && time < end),
    );
  return { element: html("figure", {}, legend(hasExpected), score), showTime };
}

function moraButton({ mora, expected, start, end }, hasExpected, onPlay) {
  const spoken = (marked) => unmarked(marked) + (isNucleus(marked) ? " then a fall" : "");
  const differs = hasExpected && expected !== mora;
  const note = differs ? `, expected ${expected ? spoken(expected) : "nothing"}` : "";
  return button(
    { class: "mora", "aria-label": `Play ${spoken(mora)}${note}`, tabindex: -1 },
    () => onPlay(start, end),
    kana(mora),
    hasExpected && kana(expected ?? "–", "expected"),
  );
}

/** One stop for Tab, however long the sentence. */
function moveWithArrows(score, buttons) {
  buttons[0].tabIndex = 0;
  score.addEventListener("focusin", ({ target }) => {
    for (const each of buttons) each.tabIndex = each === target ? 0 : -1;
  });
  score.addEventListener("keydown", (event) => {
    const at = buttons.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: buttons.length - 1 };
    if (!buttons[to[event.key]] || event.altKey) return;
    event.preventDefault();
    buttons[to[event.key]].focus();
  });
}

function legend(hasExpected) {
  const entry = (drawing, text) =>
    html("span", {}, svg("svg", { width: 20, height: 22, "aria-hidden": true }, drawing), text);
  return html(
    "figcaption",
    {},
    entry(svg("path", { class: "contour", d: "M2 7c9 0 7 9 16 9" }), "Pitch, in semitones"),
    entry(fall("heard", 10, 22, 1), hasExpected ? "Heard fall (upper kana)" : "Heard fall"),
    hasExpected && entry(fall("expected", 10, 22, 1), "Expected fall (lower kana)"),
  );
}
