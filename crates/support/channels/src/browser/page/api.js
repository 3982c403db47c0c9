// Talks to the gateway. server.rs lists the routes.
/* global byId, setText */
/* exported request, post, newId, attempt */

const token = new URLSearchParams(location.search).get("token");

/** What this throws has a `status` if the gateway answered at all. */
async function request(chat, query, options) {
  const address = `/chats/${chat}?${new URLSearchParams({ ...query, token })}`;
  // Under the page's own policy of no referrer, a browser may send `Origin: null`, and be refused.
  const response = await fetch(address, { ...options, referrerPolicy: "strict-origin" });
  if (response.ok) return response.json();
  throw Object.assign(new Error(await response.text()), { status: response.status });
}

function post(chat, id, text) {
  return request(chat, {}, { method: "POST", body: JSON.stringify({ id, text: text.toWellFormed() }) });
}

function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Returns whether `work` succeeded. If not, the page says `failure` and why. */
async function attempt(failure, work) {
  setText(byId("problem"), "");
  try {
    await work();
    return true;
  } catch (error) {
    const why = error.status ? error.message : "The gateway did not answer. Try again.";
    setText(byId("problem"), `${failure}: ${why}`);
    return false;
  }
}
