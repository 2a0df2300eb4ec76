// The Practice view: get a clip, have it assessed, show the report.

import { request } from "./api.js";
import { byId, say } from "./dom.js";
import { openMicrophone, showListening } from "./microphone.js";
import { decode, stopPlaying } from "./player.js";
import { report } from "./report.js";
import { wavFile } from "./wav.js";

const LOADING =
  "Loading the assessment model. The first time, the server downloads about 1 GB, " +
  "which can take some minutes.";
const SPARE_SECONDS = 0.5; // a recording stops this far short of the server's limit

/** `assessor` is the answer to GET /v1/assess. Gives what to call on leaving the view. */
export function setUpPractice(assessor) {
  const [status, record, result] = ["practice-status", "record", "result"].map(byId);
  let isLoaded = assessor.status === "ready";
  let clip, recording, pending;

  function clear() {
    pending?.abort();
    recording?.microphone.close();
    recording = null;
    stopPlaying();
    showListening(record, false, "Record");
    result.replaceChildren();
    say(status);
  }

  async function check(file) {
    clear();
    clip = file;
    byId("again").hidden = false;
    const { signal } = (pending = new AbortController());
    const body = new FormData();
    for (const name of ["text", "reading"]) body.append(name, byId(name).value);
    body.append("file", file);
    say(status, isLoaded ? "Checking…" : LOADING, "busy");
    try {
      const assessment = await request("v1/assess", { method: "POST", body, signal });
      isLoaded = true;
      const sound = await decode(file); // only now that it is known to be short
      if (signal.aborted) return;
      say(status);
      result.replaceChildren(...report(assessment, sound));
      result.firstChild.scrollIntoView({ block: "nearest" });
    } catch (error) {
      if (!signal.aborted) say(status, error.message.replace(/^file: /, ""), "error");
    }
  }

  async function startRecording() {
    clear();
    say(status, "Opening the microphone…", "busy");
    const { signal } = (pending = new AbortController());
    const blocks = [];
    const onBlock = (block) => {
      const seconds = (blocks.push(block) * block.length) / recording.microphone.rate;
      if (blocks.length === 1) say(status, "Recording. Speak now, then press Stop.");
      if (seconds >= assessor.max_seconds - SPARE_SECONDS) finishRecording();
    };
    try {
      const meter = byId("level");
      const microphone = await openMicrophone({ meter, onBlock, onLost: finishRecording });
      if (signal.aborted) return microphone.close();
      recording = { microphone, blocks };
      showListening(record, true);
    } catch (error) {
      if (!signal.aborted) say(status, `${error.message} You can still choose a file.`, "error");
    }
  }

  function finishRecording() {
    check(wavFile(recording.blocks, recording.microphone.rate));
  }

  record.addEventListener("click", () => (recording ? finishRecording() : startRecording()));
  byId("task").addEventListener("submit", (event) => {
    event.preventDefault();
    if (recording) finishRecording();
    else if (clip) check(clip);
    else record.focus();
  });
  byId("task").addEventListener("keydown", (event) => {
    // 229: the Enter that settles an input method's conversion, also in Safari.
    if (event.key !== "Enter" || event.keyCode === 229 || !event.target.matches("textarea")) return;
    event.preventDefault();
    event.currentTarget.requestSubmit();
  });
  acceptFiles(check);
  return () => (recording ? clear() : stopPlaying());
}

function acceptFiles(onFile) {
  const [input, view] = [byId("file"), byId("practice-view")];
  byId("choose").addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    if (input.files.length) onFile(input.files[0]);
    input.value = ""; // so that the same file can be chosen again
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (view.hidden || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      view.classList.toggle("dropping", type === "dragover");
      if (type === "drop") onFile(event.dataTransfer.files[0]);
    });
  }
}
