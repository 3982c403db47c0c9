// Follows the chat that the address names after its `#`, and wires up the buttons.
/* global byId, setText, request, post, newId, attempt, Transcript, Composer, showChats, showFolder */

/** Between two requests for news. It gathers the pieces of a reply into fewer updates. */
const BREATH_MS = 40;
const RETRY_MS = 2000;
const LOST = "The connection to the gateway is lost. Trying again…";
const OLD_LINK = "This link is from an earlier run of the gateway. Open the one that it printed last.";

const composer = new Composer();
let transcript;
/** The printed link names no chat. Whoever opens it most likely wants the one with the latest news. */
let wantsLatest = !location.hash;
let following = new AbortController();

function openChat() {
  if (!/^#[\w-]{1,64}$/.test(location.hash)) history.replaceState(null, "", `#${newId()}`);
  transcript = new Transcript(location.hash.slice(1));
  composer.open(transcript.chat);
  setText(byId("problem"), "");
  follow();
}

/** Asks for news again and again. The gateway answers only when it has some. */
async function follow() {
  following.abort();
  following = new AbortController();
  const { signal } = following;
  let version = 0;
  while (!signal.aborted) {
    try {
      const news = await nextNews(version, signal);
      if (signal.aborted) return;
      const latest = wantsLatest && !byId("message").value && news.chats.find((chat) => !chat.is_elsewhere);
      wantsLatest = false;
      if (latest) location.replace(`#${latest.id}`);
      version = news.version;
      setText(byId("connection"), "");
      transcript.showNews(news);
      showChats(news.chats, transcript.chat);
      showFolder(news);
    } catch (error) {
      if (signal.aborted) return;
      version = 0; // so that the next request is answered at once
      const isOld = error.status === 401;
      setText(byId("connection"), isOld ? OLD_LINK : error.status ? error.message : LOST);
      transcript.showLive({ ...transcript.live, is_working: false, ...(isOld && { questions: [] }) });
      if (isOld) return;
    }
    await new Promise((resume) => setTimeout(resume, version ? BREATH_MS : RETRY_MS));
  }
}

/** A browser opens six connections to a server at most, so the tabs out of sight share one. */
function nextNews(version, signal) {
  const ask = () => request(transcript.chat, { version, after: transcript.lastId }, { signal });
  return document.hidden && navigator.locks ? navigator.locks.request("news", { signal }, ask) : ask();
}

function showMenu(isOpen) {
  byId("menu").ariaExpanded = String(isOpen);
}

/** It does not wait for `hashchange`, or the first keys typed would go to the last conversation. */
function startChat() {
  wantsLatest = false;
  history.pushState(null, "", `#${newId()}`);
  openChat();
  showMenu(false);
  byId("message").focus();
}

byId("menu").onclick = () => showMenu(byId("menu").ariaExpanded !== "true");
byId("chats").onclick = () => showMenu(false);
byId("new").onclick = startChat;
byId("stop").onclick = () => {
  attempt("Not stopped", () => post(transcript.chat, newId(), "/stop"));
  byId("message").focus();
};
byId("earlier").onclick = () =>
  attempt("Not loaded", async () => {
    const oldest = transcript.entries[0];
    const { entries } = await request(transcript.chat, { before: oldest.id });
    // Meanwhile another click may have brought them, or another chat been opened.
    if (transcript.entries[0] === oldest) transcript.showEarlier(entries);
  });
byId("delete").onclick = () => byId("deleting").showModal();
byId("keep").onclick = () => byId("deleting").close();
byId("really-delete").onclick = async () => {
  byId("deleting").close();
  const { chat } = transcript;
  await attempt("Not deleted", async () => {
    const { remark } = await request(chat, {}, { method: "DELETE" });
    composer.change(chat, { text: "", tried: null });
    startChat();
    setText(byId("problem"), remark);
  });
};
addEventListener("hashchange", openChat);
document.addEventListener("visibilitychange", follow);
openChat();
