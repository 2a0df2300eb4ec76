// Plays a clip, or a part of it.

const FADE_SECONDS = 0.008; // a cut in mid-wave clicks
const DECODED_RATE = 48000;

let context, current;

export function stopPlaying() {
  current?.stop();
  current = null;
}

/** Null where the browser cannot decode what the server could. */
export async function decode(file) {
  try {
    const decoder = new OfflineAudioContext(1, 1, DECODED_RATE);
    return await decoder.decodeAudioData(await file.arrayBuffer());
  } catch {
    return null;
  }
}

/** `onTime` gets the place in the clip as it plays, and null once nothing does. */
export function play(buffer, start, end, onTime) {
  stopPlaying();
  context ??= new AudioContext();
  context.resume();
  const [now, seconds] = [context.currentTime, Math.max(end - start, 2 * FADE_SECONDS)];
  const fade = new GainNode(context);
  fade.gain
    .setValueAtTime(0, now)
    .linearRampToValueAtTime(1, now + FADE_SECONDS)
    .setValueAtTime(1, now + seconds - FADE_SECONDS)
    .linearRampToValueAtTime(0, now + seconds);
  const source = (current = new AudioBufferSourceNode(context, { buffer }));
  source.connect(fade).connect(context.destination);
  source.onended = () => {
    if (current === source) current = null;
    if (!current) onTime(null);
  };
  source.start(now, start, seconds);
  const follow = () => {
    if (current !== source) return;
    const played = context.currentTime - now;
    if (played < seconds) onTime(start + played);
    requestAnimationFrame(follow);
  };
  follow();
}
