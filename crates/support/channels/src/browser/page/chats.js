// The list of conversations, its search, and the titles.
/* global byId, element, setText, words, request, attempt, storedDraft, draftedChats */
/* exported showChats, showFolder, refreshSearch */

const BADGES = { asking: "needs you", working: "working", waiting: "waiting" };
const SEARCH_PAUSE_MS = 200;

/** By chat, the last entry that this tab has shown, or that was there when it opened. */
let seen = null;
let drawnChats = "";
/** The gateway's last news, and the id of the open chat. */
let latest = { chats: [], has_more: false, current: "" };
/** What the search or "Show older ones" has fetched. It is null until one of them is used. */
let found = null;
let searchTimer;

function showChats({ chats, has_more, chat: shown }, current) {
  latest = { chats, has_more, current };
  seen ??= new Map(chats.map((chat) => [chat.id, chat.last]));
  if (shown) seen.set(current, shown.last);
  const title = shown?.title ?? words("New conversation");
  setText(byId("title"), title);
  const isAsking = chats.some((chat) => chat.status === "asking");
  document.title = isAsking ? words("Needs you · {}", title) : title;
  byId("delete").hidden = byId("rename").hidden = !shown;
  // While it works, a plan may be accepted at any moment, and that ends the mode.
  byId("planning").hidden = !(shown?.is_planning && shown.status === "idle");
  drawChats();
}

function searchWords() {
  return byId("search").value.trim();
}

function listedChats() {
  const isLatest = (id) => latest.chats.find((chat) => chat.id === id);
  if (found?.words) return found.chats.map((chat) => isLatest(chat.id) ?? chat);
  return [...latest.chats, ...(found?.chats ?? []).filter((chat) => !isLatest(chat.id))];
}

function drawChats() {
  const chats = listedChats();
  const rows = chats.map(({ id, title, status, last, is_elsewhere }) => {
    const quiet = is_elsewhere ? "other folder" : "";
    const badge = BADGES[status] ?? (seen.get(id) === last ? quiet : "new");
    return { id, title, badge, isCurrent: id === latest.current };
  });
  // The gateway knows nothing of a conversation until its first message is sent.
  for (const id of found?.words ? [] : draftedChats()) {
    if (id === latest.current || chats.some((chat) => chat.id === id)) continue;
    rows.unshift({ id, title: storedDraft(id).text.slice(0, 60), badge: "draft", isCurrent: false });
  }
  byId("older").hidden = !(found ?? latest).has_more;
  byId("none-found").hidden = !(found?.words && rows.length === 0);

  // Drawing it again for every piece of a reply would swallow clicks.
  if (JSON.stringify(rows) === drawnChats) return;
  drawnChats = JSON.stringify(rows);
  const focused = document.activeElement?.hash;
  const links = rows.map(chatLink);
  byId("chats").replaceChildren(...links.map((link) => element("li", link)));
  links.find((link) => link.hash === focused)?.focus();
}

/** Fetches the page of conversations that follows those in `earlier`. */
function search(earlier) {
  const wanted = searchWords();
  const query = { words: wanted, ...(earlier.length > 0 && { before: earlier.at(-1).last }) };
  return attempt("Not searched", async () => {
    const { chats, has_more } = await request("/chats", query, { patience: 60000 });
    if (wanted !== searchWords()) return; // more has been typed meanwhile
    for (const chat of chats) if (!seen.has(chat.id)) seen.set(chat.id, chat.last);
    found = { words: wanted, chats: [...earlier, ...chats], has_more };
    drawChats();
  });
}

/** Call when the words have changed, or a conversation has been renamed or deleted. */
function refreshSearch() {
  clearTimeout(searchTimer);
  if (searchWords()) {
    searchTimer = setTimeout(() => search([]), SEARCH_PAUSE_MS);
  } else {
    found = null;
    drawChats();
  }
}

function showFolder({ folder, other_folder }) {
  byId("folder").title = other_folder ?? folder;
  setText(byId("folder"), other_folder ?? folder);
  const advice = "This conversation belongs to {}, and the gateway now works in {}. Start a new conversation, or start the gateway in that folder to go on with this one.";
  setText(byId("elsewhere"), other_folder ? words(advice, other_folder, folder) : "");
}

function chatLink({ id, title, badge, isCurrent }) {
  const link = element("a", element("span.name", title), badge && element("span.badge", words(badge)));
  link.href = `#${id}`;
  if (isCurrent) link.ariaCurrent = "page";
  return link;
}

byId("search").oninput = refreshSearch;
byId("older").onclick = () => search(listedChats());
