// Talks to the gateway. server.rs lists the routes.
/* global byId, setText, words */
/* exported addressOf, send, request, post, newId, attempt */

const token = new URLSearchParams(location.search).get("token");
/** A gateway that is suspended keeps its connections open, so only silence gives it away. */
const PATIENCE_MS = 12000;

function addressOf(path, query) {
  return `${path}?${new URLSearchParams({ ...query, token })}`;
}

/** What this throws has a `status` if the gateway answered at all. */
async function send(path, query, { signal, patience = PATIENCE_MS, ...options } = {}) {
  const signals = [AbortSignal.timeout(patience), ...(signal ? [signal] : [])];
  // Under the page's own policy of no referrer, a browser may send `Origin: null`, and be refused.
  const response = await fetch(addressOf(path, query), { ...options, signal: AbortSignal.any(signals), referrerPolicy: "strict-origin" });
  if (response.ok) return response;
  throw Object.assign(new Error(await response.text()), { status: response.status });
}

async function request(path, query, options) {
  return (await send(path, query, options)).json();
}

function post(chat, id, text, files = []) {
  return request(`/chats/${chat}`, {}, { method: "POST", body: JSON.stringify({ id, text: text.toWellFormed(), files }) });
}

function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Returns whether `work` succeeded. If not, the page says `failure` and why, in `place`. */
async function attempt(failure, work, place = byId("problem")) {
  setText(place, "");
  try {
    await work();
    return true;
  } catch (error) {
    const why = error.status ? error.message : words("The gateway did not answer. Try again.");
    setText(place, words("{}: {}", words(failure), why));
    return false;
  }
}
