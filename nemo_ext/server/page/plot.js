// One row of the chart: axes, findings, falls and the pitch contour.

import { svg } from "./dom.js";
import { isNucleus } from "./kana.js";
import { FRAME_SECONDS, xOf } from "./layout.js";

const TOP = 28; // above it are the marks of falls
const AXIS_PX = 20;
const MAX_STEP_SEMITONES = 4; // a larger step within a frame is the tracker's, not the voice's
const MIN_TICK_PX = 56;
const MIN_BAND_PX = 20;

export function plot(row, { morae, findings, scale, height }) {
  const [width, bottom] = [row.at(-1).right, height - AXIS_PX];
  const yOf = (value) => bottom - ((bottom - TOP) * (value - scale.low)) / (scale.high - scale.low);
  const falls = (role, markOf) =>
    row.filter(({ index }) => isNucleus(markOf(morae[index])))
      .map(({ right }) => fall(role, right, bottom));
  return svg(
    "svg",
    { width, height, "aria-hidden": true },
    findings.map((finding) => band(row, finding, bottom)),
    pitchAxis(scale, yOf, width),
    timeAxis(row, bottom),
    falls("expected", (mora) => mora.expected),
    falls("heard", (mora) => mora.mora),
    svg("path", { class: "contour", d: contour(row, scale, yOf) }),
  );
}

/** The two marks sit at different heights, so that both show where they agree. */
export function fall(role, x, bottom, y = role === "expected" ? 2 : 15) {
  return svg(
    "g",
    { class: `fall ${role}` },
    svg("line", { x1: x, x2: x, y1: y + 10, y2: bottom }),
    svg("path", { d: `M${x - 6} ${y}h12l-6 10z` }),
  );
}

function contour(row, { semitones, low, high }, yOf) {
  let [path, last] = ["", null];
  const first = Math.ceil(row[0].start / FRAME_SECONDS);
  for (let frame = first; frame * FRAME_SECONDS <= row.at(-1).end; frame++) {
    const value = semitones[frame] ?? NaN;
    const isShown = value >= low && value <= high;
    if (isShown) {
      const joins = last !== null && Math.abs(value - last) < MAX_STEP_SEMITONES;
      const [x, y] = [xOf(row, frame * FRAME_SECONDS), yOf(value)];
      path += `${joins ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`;
    }
    last = isShown ? value : null;
  }
  return path;
}

function pitchAxis({ low, high }, yOf, width) {
  const step = high - low > 16 ? 6 : 3;
  const lines = [];
  for (let value = Math.ceil(low / step) * step; value <= high; value += step) {
    const [y, label] = [yOf(value), `${value > 0 ? "+" : value < 0 ? "−" : ""}${Math.abs(value)}`];
    lines.push(
      svg("line", { x1: 0, x2: width, y1: y, y2: y }),
      svg("text", { x: -6, y: y + 4, "text-anchor": "end" }, label),
    );
  }
  return svg("g", { class: "axis" }, lines);
}

function timeAxis(row, y) {
  const [start, end, width] = [row[0].start, row.at(-1).end, row.at(-1).right];
  const step = [0.1, 0.2, 0.5].find((each) => (each * width) / (end - start) >= MIN_TICK_PX) ?? 1;
  const parts = [svg("line", { x1: 0, x2: width, y1: y, y2: y })];
  let lastX = -Infinity;
  for (let count = Math.ceil(start / step); count * step <= end; count++) {
    const x = xOf(row, count * step);
    if (x - lastX < MIN_TICK_PX * 0.7) continue; // a long pause is drawn short
    lastX = x;
    parts.push(
      svg("line", { x1: x, x2: x, y1: y, y2: y + 4 }),
      svg("text", { x, y: y + 15, "text-anchor": "middle" }, `${(count * step).toFixed(1)} s`),
    );
  }
  return svg("g", { class: "axis" }, parts);
}

function band(row, { start, end, label, tone }, bottom) {
  const [first, last] = [row[0].start, row.at(-1).end];
  const isHere = end > start ? end > first && start < last : start >= first && start <= last;
  if (!isHere) return null;
  const [left, right] = [xOf(row, start), xOf(row, end)];
  const width = Math.max(right - left, MIN_BAND_PX); // a missing mora takes no time
  const x = (left + right - width) / 2;
  const badgeX = x + Math.min(width / 2, 18); // between the marks of falls
  return svg(
    "g",
    { class: `band ${tone}` },
    svg("rect", { x, y: TOP, width, height: bottom - TOP, rx: 4 }),
    svg("circle", { cx: badgeX, cy: TOP - 12, r: 9 }),
    svg("text", { x: badgeX, y: TOP - 8, "text-anchor": "middle" }, label),
  );
}
