// The page keeps nothing: it shows what the studio reports, so every tab shows the same.

import { showAnswer } from "./answer.js";
import { ask, onRefusal } from "./api.js";
import { showCards } from "./cards.js";
import { $, showText } from "./dom.js";
import { showModel } from "./model.js";
import { showSettings } from "./settings.js";
import { followView, showStage } from "./stage.js";

const POLL_MS = 100;
const STOPPED = "The studio has stopped. Start it again, and open the address that it prints. Your takes are saved.";

let contents = null;
let refusal = "";
let dismissed = "";

async function loadContents() {
  contents = await ask("contents");
  $("folder").textContent = contents.folder.split(/[\\/]/).pop();
  $("folder").title = contents.folder;
  showSettings(contents);
  showCards(contents);
}

function showState(state) {
  if (!state.error) dismissed = "";
  showText("error", refusal || (state.error === dismissed ? "" : state.error));
  showStage(state, contents);
  showAnswer(state, contents);
  showModel(state, contents);
  $("video-choice").hidden = !state.has_pictures;
  $("record-all").disabled = state.prompt.on || !contents.gestures.length;
}

async function poll() {
  try {
    const state = await ask("state");
    if (state.version !== contents?.version) await loadContents();
    showState(state);
  } catch {
    showText("error", STOPPED);
  }
  setTimeout(poll, POLL_MS);
}

onRefusal((reason) => (refusal = reason));
$("error").title = "Click to close";
$("error").onclick = () => {
  dismissed = $("error").textContent;
  refusal = "";
};
poll();
followView();
