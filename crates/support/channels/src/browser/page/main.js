// Follows the chat that the address names after its `#`, and wires up the buttons.
/* global byId, setText, words, request, post, newId, attempt, Transcript, Composer, IDLE */
/* global showChats, showFolder, refreshSearch, showJobs */

/** Between two requests for news. It gathers the pieces of a reply into fewer updates. */
const BREATH_MS = 40;
const RETRY_MS = 2000;
const LOST = "The connection to the gateway is lost. Trying again…";
const OLD_LINK = "This link is from an earlier run of the gateway. Open the one that it printed last.";

const composer = new Composer();
let transcript;
/** The printed link names no chat. Whoever opens it most likely wants the one with the latest news. */
let wantsLatest = !location.hash;
let lastNews = null;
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
      lastNews = news;
      setText(byId("connection"), "");
      transcript.showNews(news);
      showChats(news, transcript.chat);
      showJobs(news.jobs, transcript.chat);
      showFolder(news);
    } catch (error) {
      if (signal.aborted) return;
      version = 0; // so that the next request is answered at once
      const isOld = error.status === 401;
      setText(byId("connection"), isOld ? words(OLD_LINK) : error.status ? error.message : words(LOST));
      showNothingAtWork(isOld);
      if (isOld) return;
    }
    await new Promise((resume) => setTimeout(resume, version ? BREATH_MS : RETRY_MS));
  }
}

/** With no news, we can't say that anything is at work. A question may outlast a short break. */
function showNothingAtWork(hasRestarted) {
  const { reply, tree, questions } = transcript.live;
  transcript.showLive({ ...IDLE, reply, tree, questions: hasRestarted ? [] : questions });
  if (!lastNews) return;
  const chats = lastNews.chats.map((chat) => ({ ...chat, status: "idle" }));
  showChats({ ...lastNews, chats, chat: chats.find((chat) => chat.id === transcript.chat) }, transcript.chat);
  showJobs(lastNews.jobs.map((job) => ({ ...job, state: "idle" })), transcript.chat);
}

/** A browser opens six connections to a server at most, so the tabs out of sight share one. */
function nextNews(version, signal) {
  const ask = () => request(`/chats/${transcript.chat}`, { version, after: transcript.lastId }, { signal });
  return document.hidden && navigator.locks ? navigator.locks.request("news", { signal }, ask) : ask();
}

function showMenu(isOpen) {
  // What has the focus is about to be hidden, and would take the keyboard's place on the page with it.
  const wasOpen = byId("menu").ariaExpanded === "true";
  byId("menu").ariaExpanded = String(isOpen);
  if (isOpen) (byId("chats").querySelector("[aria-current]") ?? byId("new")).focus();
  else if (wasOpen) byId("menu").focus();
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
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing && !document.querySelector("dialog[open]")) showMenu(false);
});
byId("leave-planning").onclick = () => {
  attempt("Not sent", () => post(transcript.chat, newId(), "/plan off"));
  byId("message").focus();
};
byId("stop").onclick = () => {
  attempt("Not stopped", () => post(transcript.chat, newId(), "/stop"));
  byId("message").focus();
};
byId("earlier").onclick = () =>
  attempt("Not loaded", async () => {
    const oldest = transcript.entries[0];
    const { entries } = await request(`/chats/${transcript.chat}`, { before: oldest.id });
    // Meanwhile another click may have brought them, or another chat been opened.
    if (transcript.entries[0] === oldest) transcript.showEarlier(entries);
  });
byId("rename").onclick = () => {
  byId("name").value = byId("title").textContent;
  byId("renaming").showModal();
  byId("name").select();
};
byId("keep-name").onclick = () => byId("renaming").close();
byId("rename-form").onsubmit = async (event) => {
  event.preventDefault();
  byId("renaming").close();
  await attempt("Not renamed", () => request(`/chats/${transcript.chat}`, { title: byId("name").value }, { method: "PATCH" }));
  refreshSearch();
};

byId("delete").onclick = () => byId("deleting").showModal();
byId("keep").onclick = () => byId("deleting").close();
byId("really-delete").onclick = async () => {
  byId("deleting").close();
  const { chat } = transcript;
  await attempt("Not deleted", async () => {
    const { remark } = await request(`/chats/${chat}`, {}, { method: "DELETE", patience: 120000 });
    composer.change(chat, { text: "", tried: null });
    startChat();
    refreshSearch();
    setText(byId("problem"), remark);
  });
};
addEventListener("hashchange", openChat);
document.addEventListener("visibilitychange", follow);
openChat();
