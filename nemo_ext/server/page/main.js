// Asks the server what it offers, with a key if it wants one, and switches between the views.

import { request, useKey } from "./api.js";
import { byId, say } from "./dom.js";
import { setUpLive } from "./live.js";
import { setUpPractice } from "./practice.js";

const [status, unlock] = ["page-status", "unlock"].map(byId);

/** `views` has, by name, what to call on leaving each. */
function show(views) {
  const wanted = location.hash === "#live" && views.live ? "live" : "practice";
  for (const [name, leave] of Object.entries(views)) {
    byId(`${name}-view`).hidden = name !== wanted;
    document.querySelector(`a[href="#${name}"]`).ariaCurrent = name === wanted ? "page" : null;
    if (name !== wanted) leave();
  }
}

async function connect(key = "") {
  useKey(key);
  unlock.inert = true; // a second answer would set the views up twice
  let models, assessor;
  try {
    [models, assessor] = await Promise.all([request("v1/models"), request("v1/assess")]);
  } catch (error) {
    unlock.inert = false;
    if (error.code !== "invalid_api_key") return say(status, error.message, "error");
    say(status, key && "That key is wrong.", "error");
    unlock.hidden = false;
    return byId("key").select();
  }
  say(status);
  unlock.hidden = true;
  const views = { practice: setUpPractice(assessor) };
  if (models.data.length) views.live = setUpLive(models.data[0]);
  byId("views").hidden = !views.live;
  addEventListener("hashchange", () => show(views));
  show(views);
}

unlock.addEventListener("submit", (event) => {
  event.preventDefault();
  connect(byId("key").value.trim());
});
connect();
