// Who is recorded, how often and for how long.

import { act, attempt } from "./api.js";
import { $, showText } from "./dom.js";

// A refused name stays in its box, with the reason, until it is mended.
async function sendPerson() {
  const refusal = await attempt("set_person", { name: $("person").value.trim() });
  showText("person-fault", refusal);
  $("person").ariaInvalid = String(Boolean(refusal));
  return !refusal;
}

function sendRecording() {
  const [takes, seconds] = [Number($("takes").value), Number($("seconds").value)];
  return act("set_recording", { takes, seconds, keeps_video: $("keeps-video").checked });
}

// Starts an action that records, with just what the boxes show.
export async function startRecording(action, values) {
  const isValid = (await sendPerson()) && (await sendRecording());
  if (isValid) await act(action, { person: $("person").value.trim(), ...values });
  else if (!$("person-fault").hidden) $("person").focus();
}

let stored = {};

// A box changes only when its stored value does, so that what the user is typing stays.
export function showSettings({ person, takes_of_each, seconds, keeps_video, sensitivity }) {
  const values = { person, takes: takes_of_each, seconds, sensitivity };
  for (const [id, value] of Object.entries(values)) {
    const isRefused = $(id).ariaInvalid === "true";
    if (value !== stored[id] && !isRefused) $(id).value = value;
  }
  $("keeps-video").checked = keeps_video;
  stored = values;
}

$("person").onchange = sendPerson;
for (const id of ["takes", "seconds", "keeps-video"]) $(id).onchange = sendRecording;
$("sensitivity").onchange = () => act("set_sensitivity", { sensitivity: Number($("sensitivity").value) });
