// Training, the score in sentences, and how to use the model.

import { act, address } from "./api.js";
import { $, button, element, showList, showText, titleOf } from "./dom.js";
import { openTake } from "./take.js";

const PHASES = { training: "Training", scoring: "The model is live. Testing it on takes that it has not seen" };
const STALE = "The model is older than the takes. Train it again.";
const COPIED_MS = 1500;

function scoreLines(contents) {
  const { sentences, findings, run_id } = contents.score;
  const link = (take) => button(titleOf(take), () => openTake(take, contents), { className: "link" });
  const finding = ({ take, text }) => element("p", { className: "note" }, ...(take ? [link(take)] : []), text);
  const lines = [...sentences.map((sentence) => element("p", {}, sentence)), ...findings.map(finding)];
  return run_id ? [...lines, element("p", { className: "quiet" }, `In MLflow, this is runs:/${run_id}`)] : lines;
}

export function showModel({ phase }, contents) {
  const { score, changes, usage, gestures } = contents;
  $("train").disabled = phase === "training";
  $("phase").hidden = !phase;
  $("phase-text").textContent = PHASES[phase] ?? "";
  showText("stale", usage && changes && phase !== "training" ? STALE : "");
  $("no-score").hidden = Boolean(score || phase);
  showList("score", [score, gestures], () => (score ? scoreLines(contents) : []));
  $("usage").hidden = !usage;
  for (const id of ["command", "python"]) showList(id, usage, () => [usage?.[id] ?? ""]);
}

$("train").onclick = () => act("train");
$("download").href = address("model.zip");
for (const node of document.querySelectorAll("[data-copies]")) {
  const text = node.textContent;
  node.onclick = async () => {
    await navigator.clipboard.writeText($(node.dataset.copies).textContent);
    node.textContent = "Copied";
    setTimeout(() => (node.textContent = text), COPIED_MS);
  };
}
