// Text that has not been sent. It outlasts a reload, and a restart of the gateway on the same port.
/* exported storedDraft, storeDraft, draftedChats */

const DRAFT = "draft:";

/** Two tabs may be writing in one conversation, so each also keeps its own copy, and prefers it. */
function storedDraft(chat) {
  try {
    const stored = sessionStorage.getItem(DRAFT + chat) ?? localStorage.getItem(DRAFT + chat);
    return { text: "", ...JSON.parse(stored) };
  } catch {
    return { text: "" };
  }
}

function storeDraft(chat, draft) {
  try {
    for (const storage of [sessionStorage, localStorage]) {
      if (draft.text) storage.setItem(DRAFT + chat, JSON.stringify(draft));
      else storage.removeItem(DRAFT + chat);
    }
  } catch {
    // Storage is full or switched off. The draft is still in the box.
  }
}

/** The ids of the conversations that have a draft, from any tab. */
function draftedChats() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(DRAFT));
    return keys.map((key) => key.slice(DRAFT.length)).sort();
  } catch {
    return [];
  }
}
