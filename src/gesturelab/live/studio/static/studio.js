// The page keeps nothing: it shows what the server reports. Names are only ever set as text.
"use strict";

const POLL_MS = 200;
const COLOURS = ["#56b4e9", "#e69f00", "#2fd6a3", "#f0e442", "#ee8866", "#cc79a7"];
const PICTURE = { width: 1780, height: 1000 }; // a camera's landmarks lie within this
const token = new URLSearchParams(location.search).get("token");
const $ = (id) => document.getElementById(id);

let contents = { gestures: [], takes: [], discarded: [] };
let state = null;
let chosenTake = null;
let refusal = "";
const shown = {};

async function ask(path, query = {}, options = {}) {
  const response = await fetch(`${path}?${new URLSearchParams({ token, ...query })}`, options);
  if (response.status === 400) return { refusal: (await response.json()).error };
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

async function act(name, values = {}) {
  const headers = { "Content-Type": "application/json" };
  const answer = await ask(name, {}, { method: "POST", headers, body: JSON.stringify(values) });
  refusal = answer.refusal || "";
  await loadContents();
  return !refusal;
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function button(text, onclick, properties = {}) {
  return element("button", { onclick, type: "button", ...properties }, text);
}

function showText(id, text) {
  $(id).hidden = !text;
  $(id).textContent = text || "";
}

// A list is built anew only when it has changed, or a click on it could be lost.
function showList(id, values, build) {
  const text = JSON.stringify(values);
  if (shown[id] !== text) $(id).replaceChildren(...build());
  shown[id] = text;
}

function showPairs(id, pairs) {
  const pair = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  showList(id, pairs, () => pairs.map(pair));
}

async function loadContents() {
  contents = await ask("contents");
  $("folder").textContent = contents.folder;
  if (document.activeElement !== $("person")) $("person").value = contents.person;
  if (!contents.takes.includes(chosenTake)) chosenTake = null;
  showTakes();
  showScore(contents.score);
}

function showTakes() {
  const suspects = new Set((contents.score?.findings || []).map((finding) => finding.file));
  const takeButton = (take) => {
    const [person, , file] = take.split("/");
    const name = `${person === contents.person ? "" : person + " "}${file.split(".")[0]}`;
    const className = `${suspects.has(take) ? "suspect" : ""} ${take === chosenTake ? "chosen" : ""}`;
    return button(name, () => chooseTake(take), { className, title: take });
  };
  const line = (label) => {
    const takes = contents.takes.filter((take) => take.split("/")[1] === label).map(takeButton);
    if (!takes.length && label === contents.background) return "";
    const remove = button("remove", () => act("remove_gesture", { name: label }));
    return element("div", { className: "line" }, element("b", {}, label), ...(takes.length ? takes : [remove]));
  };
  const labels = [...contents.gestures, contents.background];
  showList("gestures", [contents, chosenTake], () => labels.map(line));
  const restorable = (take) =>
    element("div", { className: "line" }, take, button("Restore", () => act("restore", { take })));
  showList("discarded", contents.discarded, () => contents.discarded.map(restorable));
  $("no-gestures").hidden = contents.gestures.length > 1;
  $("bin").hidden = !contents.discarded.length;
  $("take").hidden = !chosenTake;
}

async function chooseTake(take) {
  const picture = await ask("picture", { take });
  chosenTake = take;
  $("take-name").textContent = take;
  $("take-image").hidden = !picture.image;
  if (picture.image) $("take-image").src = picture.image;
  showText("take-fault", picture.fault || picture.refusal);
  showTakes();
}

function showScore(score) {
  $("no-score").hidden = Boolean(score);
  $("score").hidden = !score;
  if (!score) return;
  $("verdict").textContent = score.verdict;
  showPairs("cells", score.cells);
  const finding = (one) =>
    element("p", { className: "note" }, element("b", {}, one.kind), ` ${one.file || ""} ${one.detail}`);
  showList("findings", score.findings, () => score.findings.map(finding));
  const notes = [...score.notes, `The model: ${score.model}`, `The MLflow run: runs:/${score.run_id}`];
  showList("notes", notes, () => notes.map((note) => element("p", { className: "quiet" }, note)));
}

function drawSignal({ bones, traces }) {
  const { width, height } = $("signal");
  const pen = $("signal").getContext("2d");
  const drawLine = (points, colour) => {
    pen.beginPath();
    points.forEach(([x, y]) => pen.lineTo(x, y));
    pen.strokeStyle = colour;
    pen.stroke();
  };
  pen.clearRect(0, 0, width, height);
  pen.lineCap = "round";
  pen.lineWidth = bones ? 5 : 2;
  if (bones?.length) {
    const place = placeOf(bones.flat(), width, height);
    bones.forEach((ends) => drawLine(ends.map(place), COLOURS[0]));
  }
  const size = Math.max(1e-9, ...traces.flat().map(Math.abs));
  traces.forEach((trace, number) => {
    const lane = height / (traces.length + 1);
    const point = (value, step) => [(step * width) / (trace.length - 1), lane * (number + 1 - value / size)];
    drawLine(trace.map(point), COLOURS[number % COLOURS.length]);
  });
}

// A camera's picture is shown as in a mirror. Other joints are fitted to the canvas.
function placeOf(points, width, height) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [left, right, bottom, top] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  if (right - left > 20 && top < PICTURE.height / 4) {
    return ([x, y]) => [width * (1 - x / PICTURE.width), (-y * height) / PICTURE.height];
  }
  const scale = (0.8 * height) / Math.max(right - left, top - bottom, 1e-9);
  return ([x, y]) => [width / 2 + scale * (x - (left + right) / 2), height / 2 - scale * (y - (top + bottom) / 2)];
}

function showPrompt({ state: phase, label, number, total, left, remark }) {
  const texts = { next: `${remark ? remark + ". " : ""}Get ready: ${left.toFixed(1)} s`, now: `Now: ${left.toFixed(1)} s` };
  const task = label === contents.background ? "No gesture: fidget, or reach for things" : label;
  $("prompt").className = phase;
  $("prompt-label").textContent = phase === "wait" ? "Waiting for you to come into view" : task;
  $("prompt-state").textContent = phase in texts ? `${texts[phase]} (${number} of ${total})` : "";
}

function showTrial({ on, probabilities, events }) {
  $("try").textContent = on ? "Stop trying" : "Try it";
  $("no-events").hidden = !on;
  const bar = ([label, value]) =>
    element("div", { className: "bar" }, label, element("progress", { value }), `${Math.round(100 * value)}%`);
  showList("probabilities", probabilities, () => probabilities.map(bar));
  const labels = [...contents.gestures, contents.background];
  const line = ({ number, label, confidence, end, filed }) => {
    const correction = (right) => button(right, () => act("correct", { number, label: right }));
    const others = labels.filter((one) => one !== label).map(correction);
    const when = element("span", { className: "quiet" }, `${Math.round(100 * confidence)}% at ${end.toFixed(1)} s.`);
    const rest = filed ? [`Filed as ${filed}.`] : ["It was", ...others];
    return element("div", { className: "line" }, element("b", {}, label), when, ...rest);
  };
  showList("events", [events, labels], () => events.map(line));
}

function showState({ source, signal, job, error, prompt, step, trial }) {
  $("source").textContent = source;
  showText("problem", signal.problem);
  showText("error", refusal || error || trial.problem);
  showPairs("health", Object.entries(signal.health));
  drawSignal(signal);
  showPrompt(prompt);
  showTrial(trial);
  $("prompt").hidden = $("stop").hidden = job !== "recording";
  $("progress").hidden = !job || job === "recording";
  if (step?.total) $("progress").value = step.done / step.total;
  else $("progress").removeAttribute("value");
  $("step").textContent = $("progress").hidden ? "" : step ? `${step.title}: ${step.done} of ${step.total}` : job;
  for (const id of ["record-background", "train", "discard"]) $(id).disabled = Boolean(job);
  $("record").disabled = Boolean(job) || !contents.gestures.length;
  $("try").disabled = !contents.score;
}

async function poll() {
  try {
    const progress = (one) => one && `${one.job} ${one.prompt.number} ${one.step?.title}`;
    const before = progress(state);
    state = await ask("state");
    if (progress(state) !== before) await loadContents();
    showState(state);
  } catch {
    state = null;
    showText("error", "The studio has stopped. Start it again, and open the address that it prints. Your takes are saved.");
  }
  setTimeout(poll, POLL_MS);
}

function record(gestures, takes) {
  return act("record", { gestures, takes, seconds: Number($("seconds").value) });
}

$("gesture-form").onsubmit = async (event) => {
  event.preventDefault();
  const name = $("gesture").value.trim();
  if (name && (await act("add_gesture", { name })) && $("gesture").value.trim() === name) $("gesture").value = "";
};
$("person").onchange = () => act("set_person", { name: $("person").value.trim() });
$("record").onclick = () => record(contents.gestures, Number($("takes").value));
$("record-background").onclick = () => record([contents.background], Math.ceil($("takes").value / 3));
$("stop").onclick = () => act("stop_recording");
$("discard").onclick = () => act("discard", { take: chosenTake });
$("train").onclick = () => act("train");
$("try").onclick = () => act(state?.trial.on ? "stop_trial" : "start_trial");
poll();
