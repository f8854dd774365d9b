// Drawing bones and traces on a canvas.

const COLOURS = ["#56b4e9", "#e69f00", "#2fd6a3", "#f0e442", "#ee8866", "#cc79a7"];
const BONE_COLOUR = "#2fd6a3";

function drawLine(pen, points, colour) {
  pen.beginPath();
  points.forEach(([x, y]) => pen.lineTo(x, y));
  pen.strokeStyle = colour;
  pen.stroke();
}

export function clear(canvas) {
  canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
}

// `place` turns a joint's x and y into the canvas's.
export function drawBones(canvas, bones, place) {
  const pen = canvas.getContext("2d");
  pen.lineCap = "round";
  pen.lineWidth = Math.max(2, canvas.height / 110);
  bones.forEach((ends) => drawLine(pen, ends.map(place), BONE_COLOUR));
  pen.fillStyle = "#fff";
  for (const [x, y] of bones.map((ends) => place(ends[0]))) {
    pen.beginPath();
    pen.arc(x, y, 0.8 * pen.lineWidth, 0, 2 * Math.PI);
    pen.fill();
  }
}

// Returns a `place` that fits these points to the canvas, as in a mirror.
export function fitted(canvas, points) {
  const [left, right] = rangeOf(points.map(([x]) => x));
  const [bottom, top] = rangeOf(points.map(([, y]) => y));
  const scale = 0.85 * Math.min(canvas.width / (right - left || 1), canvas.height / (top - bottom || 1));
  const [middleX, middleY] = [(left + right) / 2, (top + bottom) / 2];
  return ([x, y]) => [canvas.width / 2 - scale * (x - middleX), canvas.height / 2 - scale * (y - middleY)];
}

function rangeOf(values) {
  return [Math.min(...values), Math.max(...values)];
}

// Each trace runs from -1 to 1. Only the first `share` of them is drawn in full colour.
export function drawTraces(canvas, traces, share = 1) {
  const pen = canvas.getContext("2d");
  const lane = canvas.height / (traces.length + 1);
  pen.lineWidth = 2;
  traces.forEach((trace, number) => {
    const point = (value, step) => [(step * canvas.width) / (trace.length - 1), lane * (number + 1 - value)];
    const [points, colour] = [trace.map(point), COLOURS[number % COLOURS.length]];
    drawLine(pen, points, `${colour}77`);
    drawLine(pen, points.slice(0, Math.ceil(share * points.length)), colour);
  });
}
