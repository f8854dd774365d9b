// Requests to the studio. Each carries the token of the page's address.

const token = new URLSearchParams(location.search).get("token");
const listeners = [];

export function address(path, query = {}) {
  return `/${path}?${new URLSearchParams({ token, ...query })}`;
}

// Returns the answer, or {refusal} with the reason. Throws if the studio has stopped.
export async function ask(path, query = {}, options = {}) {
  const response = await fetch(address(path, query), options);
  if (response.status === 400) return { refusal: (await response.json()).error };
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

// Actions go out in their order, so that Record follows a change of the box beside it.
let last = Promise.resolve();

// Returns the reason for a refusal, or "". The caller shows it.
export function attempt(name, values = {}) {
  const headers = { "Content-Type": "application/json" };
  const send = () => ask(name, {}, { method: "POST", headers, body: JSON.stringify(values) });
  last = last.then(send).catch(() => ({ refusal: "The studio does not answer" }));
  return last.then((answer) => answer.refusal || "");
}

// Returns whether it was done. A refusal goes to the listeners.
export async function act(name, values = {}) {
  const refusal = await attempt(name, values);
  listeners.forEach((listener) => listener(refusal));
  return !refusal;
}

export function onRefusal(listener) {
  listeners.push(listener);
}
