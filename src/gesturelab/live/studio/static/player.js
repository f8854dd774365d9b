// Playing takes on canvases, over and over, while they are in view.

import { ask } from "./api.js";
import { clear, drawBones, drawTraces, fitted } from "./drawing.js";

const FRAME_MS = 80;
const RETRY_MS = 2000;
const drawings = new Map(); // for each take, the promise of its drawing
const players = new Map(); // for each canvas, its take and what it shows of it
const inView = new Set();

const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) inView.add(target);
    else inView.delete(target);
  }
});

// One take is fetched at a time, so that the live picture never waits for many.
let queue = Promise.resolve();

export function drawingOf(take) {
  if (!drawings.has(take)) {
    queue = queue.then(() => ask("drawing", { take })).catch(() => ({}));
    drawings.set(take, queue);
  }
  return drawings.get(take);
}

// A take's name may be used again once it has moved away.
export function forgetOthers(takes) {
  const kept = new Set(takes);
  for (const take of drawings.keys()) if (!kept.has(take)) drawings.delete(take);
}

export function play(canvas, take) {
  players.set(canvas, { take });
  watcher.observe(canvas);
  clear(canvas);
}

async function load(canvas, player) {
  player.drawing = {};
  const drawing = await drawingOf(player.take);
  if (drawing.refusal) return setTimeout(retry, RETRY_MS, player);
  if (drawing.poses) player.place = fitted(canvas, drawing.poses.flat(2));
  player.drawing = drawing;
}

// Takes that were copied into the folder cannot be read until the source has shown its sensor.
function retry(player) {
  drawings.delete(player.take);
  player.drawing = null;
}

function draw(canvas, { drawing: { seconds, poses, traces }, place }) {
  const share = (performance.now() / 1000 / seconds) % 1;
  clear(canvas);
  if (poses) drawBones(canvas, poses[Math.floor(share * poses.length)], place);
  if (traces) drawTraces(canvas, traces, share);
}

setInterval(() => {
  for (const [canvas, player] of players) {
    if (!canvas.isConnected) {
      players.delete(canvas);
      inView.delete(canvas);
      watcher.unobserve(canvas);
    } else if (inView.has(canvas) && player.drawing) draw(canvas, player);
    else if (inView.has(canvas)) load(canvas, player);
  }
}, FRAME_MS);
