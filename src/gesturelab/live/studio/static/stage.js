// The live picture or signal, the prompt over it, and the prompt's sounds.

import { act, ask } from "./api.js";
import { $, element, showList, showText } from "./dom.js";
import { clear, drawBones, drawTraces, fitted } from "./drawing.js";

const VIEW_MS = 50;
const PICTURE_HEIGHT = 1000; // in the unit of a camera's landmarks
const TONES_HZ = { now: 880, saved: 440 };
const TONE_S = 0.15;
const canvas = $("view");

// The picture is shown as in a mirror, and the landmarks with it.
async function drawPicture({ picture, bones, bones_are_mirrored }) {
  const image = Object.assign(new Image(), { src: picture });
  await image.decode();
  Object.assign(canvas, { width: image.width, height: image.height });
  const pen = canvas.getContext("2d");
  pen.setTransform(-1, 0, 0, 1, canvas.width, 0);
  pen.drawImage(image, 0, 0);
  pen.resetTransform();
  const scale = canvas.height / PICTURE_HEIGHT;
  drawBones(canvas, bones, ([x, y]) => [bones_are_mirrored ? scale * x : canvas.width - scale * x, -scale * y]);
}

async function drawView(view) {
  if (view.picture) return drawPicture(view);
  clear(canvas);
  if (view.traces) drawTraces(canvas, view.traces);
  if (view.bones?.length) drawBones(canvas, view.bones, fitted(canvas, view.bones.flat()));
}

export async function followView() {
  try {
    if (!document.hidden) await drawView(await ask("view"));
  } catch {
    clear(canvas);
  }
  setTimeout(followView, VIEW_MS);
}

let sound = null;
let heard = null;

// A browser allows sound only after a click.
document.addEventListener("click", () => (sound ??= new AudioContext()), { capture: true });

function playCues(counts) {
  for (const [cue, frequency] of Object.entries(TONES_HZ)) {
    if (!(sound && heard && counts[cue] > heard[cue])) continue;
    const tone = new OscillatorNode(sound, { frequency });
    const volume = new GainNode(sound, { gain: 0.2 });
    volume.gain.linearRampToValueAtTime(0, sound.currentTime + TONE_S);
    tone.connect(volume).connect(sound.destination);
    tone.start();
    tone.stop(sound.currentTime + TONE_S);
  }
  heard = counts;
}

function showPrompt({ on, state, label, number, total, left, remark, counts }, needsPerson, background) {
  const task = label === background ? "Fidget, or reach for things" : label;
  const time = `${left.toFixed(1)} s (${number} of ${total})`;
  const texts = { next: `${remark ? remark + ". " : ""}Get ready: ${time}`, now: `Now: ${time}` };
  $("prompt").hidden = !on;
  $("prompt").className = state;
  $("prompt-label").textContent = state === "wait" ? "Waiting" : task;
  $("prompt-state").textContent = texts[state] ?? (needsPerson ? "for you to come into view" : "for the signal");
  playCues(counts);
}

export function showStage({ source, problem, health, has_pictures, prompt }, { cameras, background }) {
  $("source").textContent = source;
  $("health").textContent = Object.entries(health).map(([name, value]) => `${name}: ${value}`).join(" · ");
  showText("problem", problem);
  showPrompt(prompt, has_pictures && !problem, background);
  $("camera-choice").hidden = !source.startsWith("camera");
  const chosen = Number(source.split(":")[1] ?? 0);
  const option = (number) => element("option", { value: number, selected: number === chosen }, `Camera ${number}`);
  showList("camera", [cameras, chosen], () => cameras.map(option));
}

$("stop").onclick = () => act("stop_recording");
$("find-cameras").onclick = () => act("find_cameras");
$("camera").onchange = () => act("choose_camera", { number: Number($("camera").value) });
