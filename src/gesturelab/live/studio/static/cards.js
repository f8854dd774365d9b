// A card for each gesture, with its takes.

import { act } from "./api.js";
import { $, button, count, element, partsOf, showList, titleOf } from "./dom.js";
import { forgetOthers, play } from "./player.js";
import { startRecording } from "./settings.js";
import { openTake } from "./take.js";

let contents = null;

function thumbnail(take, isSuspect) {
  const { person, number } = partsOf(take);
  const canvas = element("canvas", { width: 144, height: 108 });
  const className = isSuspect ? "thumbnail suspect" : "thumbnail";
  const node = button(`${person} ${number}`, () => openTake(take, contents), { className, title: titleOf(take) });
  node.prepend(canvas);
  play(canvas, take);
  return node;
}

function rename(name) {
  const new_name = prompt(`A new name for “${name}”:`, name)?.trim();
  if (new_name && new_name !== name) act("rename_gesture", { name, new_name });
}

function remove(name, takes) {
  const question = `Delete “${name}”? Its ${count(takes.length, "take")} can be restored from the discarded takes.`;
  if (!takes.length || confirm(question)) act("delete_gesture", { name });
}

function card(label, suspects) {
  const takes = contents.takes.filter((take) => partsOf(take).label === label).reverse();
  const isBackground = label === contents.background;
  const changes = [
    button("Rename", () => rename(label), { className: "link" }),
    button("Delete", () => remove(label, takes), { className: "link" }),
  ];
  const head = element(
    "div",
    { className: "head" },
    element("h3", {}, label),
    element("span", { className: "quiet" }, count(takes.length, "take")),
    ...(isBackground ? [element("span", { className: "quiet" }, "of what should not fire")] : changes),
    button("Record", () => startRecording("record", { gestures: [label] })),
  );
  const thumbnails = takes.map((take) => thumbnail(take, suspects.includes(take)));
  const properties = { className: isBackground ? "card background" : "card", role: "group", ariaLabel: label };
  return element("div", properties, head, element("div", { className: "thumbnails" }, ...thumbnails));
}

function discarded(take) {
  return element("div", { className: "line" }, titleOf(take), button("Restore", () => act("restore", { take })));
}

export function showCards(newContents) {
  contents = newContents;
  const labels = [...contents.gestures, contents.background];
  const suspects = (contents.score?.findings ?? []).map((finding) => finding.take);
  forgetOthers(contents.takes);
  showList("cards", [labels, contents.takes, suspects], () => labels.map((label) => card(label, suspects)));
  showList("discarded", contents.discarded, () => contents.discarded.map(discarded));
  $("bin").hidden = !contents.discarded.length;
}

$("record-all").onclick = () => startRecording("record", { gestures: contents.gestures });
$("gesture-form").onsubmit = async (event) => {
  event.preventDefault();
  const name = $("gesture").value.trim();
  const isAdded = name && (await act("add_gesture", { name }));
  if (isAdded && $("gesture").value.trim() === name) $("gesture").value = "";
};
