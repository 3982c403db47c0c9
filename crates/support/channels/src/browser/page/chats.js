// The list of conversations, and the titles.
/* global byId, element, setText, storedDraft, draftedChats */
/* exported showChats, showFolder */

const BADGES = { asking: "needs you", working: "working" };
/** By chat, the last entry that this tab has shown, or that was there when it opened. */
let seen = null;
let drawnChats = "";

function showChats(chats, current) {
  seen ??= new Map(chats.map((chat) => [chat.id, chat.last]));
  const shown = chats.find((chat) => chat.id === current);
  if (shown) seen.set(current, shown.last);
  const title = shown?.title ?? "New conversation";
  setText(byId("title"), title);
  const isAsking = chats.some((chat) => chat.status === "asking");
  document.title = isAsking ? `Needs you · ${title}` : title;
  byId("delete").hidden = !shown;

  const rows = chats.map(({ id, title, status, last, is_elsewhere }) => {
    const quiet = is_elsewhere ? "other folder" : "";
    const badge = BADGES[status] ?? (seen.get(id) === last ? quiet : "new");
    return { id, title, badge, isCurrent: id === current };
  });
  // The gateway knows nothing of a conversation until its first message is sent.
  for (const id of draftedChats()) {
    if (id === current || chats.some((chat) => chat.id === id)) continue;
    rows.unshift({ id, title: storedDraft(id).text.slice(0, 60), badge: "draft", isCurrent: false });
  }
  // Drawing it again for every piece of a reply would swallow clicks.
  if (JSON.stringify(rows) === drawnChats) return;
  drawnChats = JSON.stringify(rows);
  const focused = document.activeElement?.hash;
  const links = rows.map(chatLink);
  byId("chats").replaceChildren(...links.map((link) => element("li", link)));
  links.find((link) => link.hash === focused)?.focus();
}

function showFolder({ folder, other_folder }) {
  byId("folder").title = other_folder ?? folder;
  setText(byId("folder"), other_folder ?? folder);
  const advice = `This conversation belongs to ${other_folder}, and the gateway now works in ${folder}. \
Start a new conversation, or start the gateway in that folder to go on with this one.`;
  setText(byId("elsewhere"), other_folder ? advice : "");
}

function chatLink({ id, title, badge, isCurrent }) {
  const link = element("a", element("span.name", title), badge && element("span.badge", badge));
  link.href = `#${id}`;
  if (isCurrent) link.ariaCurrent = "page";
  return link;
}
