// The box to write in. Text leaves it only once the gateway has stored the message.
/* global byId, setText, words, Uploads, post, newId, attempt, scrollToEnd, storedDraft, storeDraft */
/* exported isEnter, Composer */

/** As in server.rs. A browser that is refused in mid-upload reports only a lost connection. */
const MAX_BODY_BYTES = 256 * 1024;

/**
 * With an input method, as for Chinese, Enter picks the letters typed so far. Safari reports that
 * Enter after the composition has ended, and only its key code gives it away.
 */
function isEnter(event) {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229;
}

class Composer {
  constructor() {
    this.box = byId("message");
    /** By chat: its `text`, and the message that was `tried` and may or may not have arrived. */
    this.drafts = new Map();
    this.uploads = new Uploads();
    /** Messages go one at a time, so they arrive in order. */
    this.queue = Promise.resolve();
    this.box.oninput = () => this.change(this.chat, { text: this.box.value });
    this.box.onkeydown = (event) => {
      if (!isEnter(event)) return;
      event.preventDefault();
      byId("composer").requestSubmit();
    };
    byId("composer").onsubmit = (event) => {
      event.preventDefault();
      const [chat, text] = [this.chat, this.box.value];
      this.queue = this.queue.then(() => this.send(chat, text));
      this.box.focus();
    };
    addEventListener("resize", () => this.fit());
  }

  open(chat) {
    this.chat = chat;
    this.uploads.open(chat);
    if (!this.drafts.has(chat)) this.drafts.set(chat, storedDraft(chat));
    this.box.value = this.drafts.get(chat).text;
    this.fit();
  }

  async send(chat, wanted) {
    // If Enter was pressed again before the last message had left the box, that part has gone.
    const { text: typed, tried } = this.drafts.get(chat);
    const text = typed.startsWith(wanted) ? wanted : typed;
    const files = this.uploads.of(chat);
    if (!text.trim() && files.length === 0) return;
    // A second try has the id of the first, so if both arrive the gateway takes only one.
    const names = files.map((file) => file.name).join("/");
    const message = tried?.text === text && (tried.names ?? "") === names ? tried : { id: newId(), text, names };
    if (new Blob([JSON.stringify(message)]).size > MAX_BODY_BYTES) {
      return setText(byId("problem"), words("Not sent: it is too long. Put it in a file, and attach the file."));
    }
    this.change(chat, { tried: message });
    const work = async () => post(chat, message.id, text, await this.uploads.upload(files));
    if (!(await attempt("Not sent", work))) return;
    this.uploads.remove(chat, files);
    const now = this.drafts.get(chat).text; // more may have been typed meanwhile
    const isIntact = now.startsWith(text);
    if (isIntact && chat === this.chat) this.box.setRangeText("", 0, text.length);
    this.change(chat, { text: isIntact ? now.slice(text.length) : now, tried: null });
    scrollToEnd();
  }

  change(chat, changes) {
    storeDraft(chat, Object.assign(this.drafts.get(chat), changes));
    this.fit();
  }

  fit() {
    // The form holds its height while the box is measured, or the transcript would jump.
    const form = byId("composer");
    form.style.height = `${form.offsetHeight}px`;
    this.box.style.height = "auto";
    this.box.style.height = `${this.box.scrollHeight}px`;
    form.style.height = "";
  }
}
