// Building the page. Names are only ever set as text.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function button(text, onclick, properties = {}) {
  return element("button", { onclick, type: "button", ...properties }, text);
}

export function options(values) {
  return values.map((value) => element("option", { value }, value));
}

export function showText(id, text) {
  $(id).hidden = !text;
  $(id).textContent = text || "";
}

const shown = {};

// A list is built anew only when its values have changed, or a click on it could be lost.
export function showList(id, values, build) {
  const text = JSON.stringify(values);
  if (shown[id] !== text) $(id).replaceChildren(...build());
  shown[id] = text;
}

export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

// A take is named person/label/FILE.
export function partsOf(take) {
  const [person, label, file] = take.split("/");
  return { person, label, number: file.split(".")[0].replace(/^0+(?=\d)/, "") };
}

export function titleOf(take) {
  const { person, label, number } = partsOf(take);
  return `Take ${number} of “${label}” by ${person}`;
}
