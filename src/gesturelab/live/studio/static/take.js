// The dialog of one take: play it, move it, record it again, or discard it.

import { attempt } from "./api.js";
import { $, options, partsOf, showText, titleOf } from "./dom.js";
import { drawingOf, play } from "./player.js";

let chosen = null;

export async function openTake(take, { gestures, background, score }) {
  const { person, label } = partsOf(take);
  const findings = (score?.findings ?? []).filter((finding) => finding.take === take);
  chosen = take;
  $("take-name").textContent = titleOf(take);
  $("take-label").replaceChildren(...options([...gestures, background]));
  $("take-label").value = label;
  $("take-person").value = person;
  showText("take-note", findings.map((finding) => finding.text).join(" "));
  showText("take-fault", "");
  play($("take-view"), take);
  $("take").showModal();
  const { refusal } = await drawingOf(take);
  if (refusal && chosen === take) showText("take-fault", `It cannot be read: ${refusal}`);
}

async function change(action, values = {}) {
  const refusal = await attempt(action, { take: chosen, ...values });
  showText("take-fault", refusal);
  if (!refusal) $("take").close();
}

$("close-take").onclick = () => $("take").close();
$("discard").onclick = () => change("discard");
$("record-again").onclick = () => change("record_again");
$("move-form").onsubmit = (event) => {
  event.preventDefault();
  change("move", { person: $("take-person").value.trim(), label: $("take-label").value });
};
