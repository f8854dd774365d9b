// The live answer, its bars, and the events that can be corrected.

import { act } from "./api.js";
import { $, element, options, showList } from "./dom.js";
import { startRecording } from "./settings.js";

function bar(label) {
  const track = element("div", { className: "track" }, element("div", { className: "fill" }));
  return element("div", { className: "bar" }, element("span", {}, label), track, element("output", { ariaLive: "off" }));
}

function showBars(scores) {
  const labels = scores.map(([label]) => label);
  showList("bars", labels, () => labels.map(bar));
  scores.forEach(([, score], number) => {
    const row = $("bars").children[number];
    row.querySelector(".fill").style.width = row.lastChild.textContent = `${Math.round(100 * score)}%`;
  });
}

function eventLine({ number, label, at, person, filed }, labels, background) {
  const what = element("b", {}, label === background ? "not recognised" : label);
  const when = element("span", { className: "quiet" }, `${new Date(1000 * at).toLocaleTimeString()}, ${person}`);
  const choice = element("select", { ariaLabel: "It was" }, element("option", { value: "" }, "It was…"));
  choice.append(...options(labels));
  choice.onchange = () => {
    if (choice.value) act("correct", { number, label: choice.value });
    choice.blur();
  };
  return element("div", { className: "line" }, what, when, filed ? element("span", {}, `Filed as ${filed}`) : choice);
}

let listed = [];

// No row moves while the pointer or the keyboard is among them.
function showEvents(events, labels, background) {
  const isInUse = $("events").matches(":hover, :focus-within") && listed.length;
  const current = (old) => events.find((event) => event.number === old.number) ?? old;
  listed = isInUse ? listed.map(current) : events;
  showList("events", [listed, labels], () => listed.map((event) => eventLine(event, labels, background)));
}

export function showAnswer({ trial: { answer, scores, events }, phase, prompt }, { gestures, background, usage }) {
  const waiting = phase === "training" ? "Training…" : usage ? "No answer yet" : "Record, then train";
  $("answer").textContent = answer ?? waiting;
  $("answer").classList.toggle("idle", !answer || answer === background);
  $("tuning").hidden = $("correcting").hidden = !usage;
  $("teach").disabled = prompt.on;
  showBars(scores);
  showList("missed", gestures, () => options(gestures));
  showEvents(events, [...gestures, background], background);
}

$("teach").onclick = () => startRecording("teach", { label: $("missed").value });
