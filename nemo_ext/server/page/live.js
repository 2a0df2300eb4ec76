// The Live captions view.

import { openSocket, UNREACHABLE } from "./api.js";
import { byId, html, say } from "./dom.js";
import { kana } from "./kana.js";
import { openMicrophone, showListening } from "./microphone.js";

const DECODERS = { rnnt: "Text (RNNT)", ctc: "Text (CTC)", accent: "Morae with accent" };
const FOLLOW_PX = 40; // a reader who has scrolled further up than this is left there

/** `model` is the server's card for it. Gives what to call on leaving the view. */
export function setUpLive(model) {
  const [status, listen] = ["live-status", "listen"].map(byId);
  const [decoder, lookahead] = ["decoder", "lookahead"].map(byId);
  decoder.append(...model.decoders.map((name) => new Option(DECODERS[name], name)));
  lookahead.append(...model.lookaheads_ms.map((ms) => new Option(`${ms} ms`, ms)));
  let finish = null; // set while the microphone is open

  async function start() {
    listen.disabled = decoder.disabled = lookahead.disabled = true;
    say(status, "Opening the microphone…", "busy");
    const unsent = []; // what is said while the socket opens
    let socket, microphone;
    const send = (...messages) => {
      unsent.push(...messages);
      while (unsent.length && socket.readyState === WebSocket.OPEN) socket.send(unsent.shift());
    };
    try {
      const meter = byId("live-level");
      microphone = await openMicrophone({ meter, onBlock: send, onLost: () => finish?.() });
    } catch (error) {
      return rest(error.message, "error");
    }
    const options = { decoder: decoder.value, lookahead_ms: lookahead.value };
    socket = openSocket("v1/live", { ...options, sample_rate: microphone.rate });
    let farewell = [UNREACHABLE, "error"];
    socket.onopen = () => send();
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.type === "ready") say(status, "Listening.");
      else if (message.type === "done") farewell = [];
      else if (message.type === "error") farewell = [message.error.message, "error"];
      else caption(message, options.decoder === "accent");
    };
    socket.onclose = () => {
      microphone.close();
      rest(...farewell);
    };
    finish = () => {
      finish = null;
      listen.disabled = true; // until the last words have come
      microphone.close();
      send(JSON.stringify({ type: "end" }));
    };
    listen.disabled = false;
    listen.focus();
    showListening(listen, true);
    if (byId("live-view").hidden) finish();
  }

  function rest(message, tone) {
    finish = null;
    listen.disabled = decoder.disabled = lookahead.disabled = false;
    showListening(listen, false, "Start");
    say(status, message, tone);
  }

  listen.addEventListener("click", () => (finish ?? start)());
  byId("clear").addEventListener("click", () => {
    for (const id of ["finals", "partial"]) byId(id).replaceChildren();
  });
  return () => finish?.();
}

function caption({ type, text }, isMarked) {
  const box = byId("captions");
  const follows = box.scrollHeight - box.scrollTop - box.clientHeight < FOLLOW_PX;
  const words = isMarked ? kana(text) : text;
  byId("partial").replaceChildren(...(type === "partial" ? [words] : []));
  if (type === "final") byId("finals").append(html("p", {}, words));
  if (follows) box.scrollTop = box.scrollHeight;
}
