// The microphone, as blocks of 16-bit samples.

// These treatments are made for calls, and eat devoiced vowels and the ends of words.
const RAW = { noiseSuppression: false, autoGainControl: false, echoCancellation: false };
const METER_DECIBELS = 60;

const INSECURE =
  "Browsers allow the microphone only on https:// or localhost, and this address is neither.";
const FAILURES = {
  NotAllowedError:
    "The microphone is blocked. Allow it in the browser's settings for this site, then try again.",
  NotFoundError: "No microphone was found.",
  NotReadableError: "The microphone could not be started. Another program may be using it.",
};

/** Gives `{ rate, close }`. `onLost` is called if the device goes away. */
export async function openMicrophone({ meter, onBlock, onLost }) {
  if (!isSecureContext) throw new Error(INSECURE);
  const context = new AudioContext(); // before any wait: Safari starts one only during a click
  let stream, tap;
  const close = () => {
    if (tap) tap.port.onmessage = null;
    stream?.getTracks().forEach((track) => track.stop());
    if (context.state !== "closed") context.close();
    meter.hidden = true;
  };
  try {
    await context.audioWorklet.addModule(new URL("tap.js", import.meta.url));
    stream = await navigator.mediaDevices.getUserMedia({ audio: RAW });
    const mono = { channelCount: 1, channelCountMode: "explicit", numberOfOutputs: 0 };
    tap = new AudioWorkletNode(context, "tap", mono);
    context.createMediaStreamSource(stream).connect(tap);
  } catch (error) {
    close();
    throw new Error(FAILURES[error.name] ?? `The microphone failed: ${error.message}`);
  }
  tap.port.onmessage = ({ data }) => {
    const peak = data.reduce((most, sample) => Math.max(most, Math.abs(sample)), 1) / 32768;
    meter.value = 1 + (20 * Math.log10(peak)) / METER_DECIBELS;
    onBlock(data);
  };
  stream.getTracks()[0].onended = onLost;
  meter.hidden = false;
  return { rate: context.sampleRate, close };
}

export function showListening(button, isOn, idleLabel) {
  button.textContent = isOn ? "Stop" : idleLabel;
  button.classList.toggle("on", isOn);
}
