// Where times and pitches go on the chart. Like a score, it wraps into rows.

export const FRAME_SECONDS = 0.01;

const MIN_MORA_PX = 36; // room for キョ and for a finger; a quicker mora is stretched to it
const TYPICAL_MORA_PX = 36;
const MAX_MORA_PX = 170;
const MAX_PAUSE_PX = 32;
const PAUSE_SECONDS = 0.12;
const MIN_SEMITONES = 10; // or a level voice would look like mountains

const quantile = (values, share) =>
  [...values].sort((a, b) => a - b)[Math.round(share * (values.length - 1))];

/** Rows of cells, `{ index, start, end, left, right }`, each row at most `width` wide. */
export function layOut(morae, width) {
  const typical = quantile(morae.map(({ start, end }) => end - start), 0.5) || FRAME_SECONDS;
  const fitting = (0.94 * width) / (morae.at(-1).end - morae[0].start);
  const perSecond = Math.min(Math.max(fitting, TYPICAL_MORA_PX / typical), MAX_MORA_PX / typical);
  const pauseBefore = (index) => Math.max(morae[index].start - morae[index - 1].end, 0);
  const rows = [];
  for (let first = 0; first < morae.length; first += rows.at(-1).length) {
    const row = [];
    for (let index = first; index < morae.length; index++) {
      const { start, end } = morae[index];
      const gap = row.length ? Math.min(pauseBefore(index) * perSecond, MAX_PAUSE_PX) : 0;
      const left = (row.at(-1)?.right ?? 0) + gap;
      const right = left + Math.min(Math.max((end - start) * perSecond, MIN_MORA_PX), width);
      if (right > width) {
        // A fall is easier to see when its phrase stays on one row.
        const cut = row.findLastIndex(
          (cell) => cell.left > 0.3 * width && pauseBefore(cell.index) >= PAUSE_SECONDS,
        );
        if (pauseBefore(index) >= PAUSE_SECONDS) break;
        if (cut > 0) row.length = cut;
        else if (index === morae.length - 1 && row.length > 2) row.pop(); // no mora left alone
        break;
      }
      row.push({ index, start, end, left, right });
    }
    rows.push(row);
  }
  return rows;
}

/** The x of a time, held within the row. */
export function xOf(row, time) {
  let [lastTime, lastX] = [row[0].start, 0];
  for (const { start, end, left, right } of row) {
    for (const [knot, x] of [[start, left], [end, right]]) {
      if (time <= knot) {
        return knot > lastTime ? lastX + ((x - lastX) * (time - lastTime)) / (knot - lastTime) : x;
      }
      [lastTime, lastX] = [knot, x];
    }
  }
  return lastX;
}

/** Semitones from the speaker's median, null where there is no voice, and the range to show. */
export function pitchScale(hertz, morae) {
  const frames = [morae[0].start, morae.at(-1).end].map((time) => Math.round(time / FRAME_SECONDS));
  const voiced = hertz.slice(...frames).filter(Boolean);
  const median = quantile(voiced, 0.5) ?? 1;
  const convert = (value) => 12 * Math.log2(value / median);
  // Quantiles, since a tracker's octave errors would flatten everything else.
  const [low, high] = [0.02, 0.98].map((share) => convert(quantile(voiced, share) ?? median));
  const margin = Math.max((MIN_SEMITONES - (high - low)) / 2, 1.5);
  const semitones = hertz.map((value) => (value ? convert(value) : null));
  return { semitones, low: low - margin, high: high + margin };
}
