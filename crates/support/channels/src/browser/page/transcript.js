// Draws one chat. entry.rs lists the kinds of entry.
/* global byId, element, markdown, preview, unmasked, words, Question, listedFiles, IDLE, showWork */
/* global scrollToEnd, stayAtEnd, keepingPlace */
/* exported Transcript */

class Transcript {
  constructor(chat) {
    this.chat = chat;
    /** The id of the chat's first entry, which we may not have. */
    this.first = null;
    this.live = IDLE;
    this.redraw([]);
    this.showLive(this.live);
    byId("welcome").hidden = true;
  }

  get lastId() {
    return this.entries.at(-1)?.id ?? 0;
  }

  showNews(news) {
    // Either what we have was deleted, or so much has come since that there would be a gap.
    const isStale = news.first !== this.first || news.is_cut;
    this.first = news.first;
    if (isStale) this.redraw(news.entries);
    else news.entries.forEach((entry) => this.add(entry));
    this.showLive(news.live);
    byId("welcome").hidden = this.entries.length > 0;
    if (isStale) scrollToEnd();
    else stayAtEnd();
  }

  showEarlier(entries) {
    keepingPlace(() => {
      this.redraw([...entries, ...this.entries]);
      this.showLive(this.live);
    });
  }

  showLive(live) {
    this.live = live;
    showWork(live);
    for (const [code, question] of this.questions) question.show(live.questions.includes(code));
  }

  redraw(entries) {
    this.entries = [];
    this.questions = new Map();
    /** The steps that have begun and not ended, each with its id. */
    this.steps = [];
    byId("log").replaceChildren();
    entries.forEach((entry) => this.add(entry));
    byId("earlier").hidden = !(entries[0]?.id > this.first);
  }

  add(entry) {
    this.entries.push(entry);
    const drawn = this.draw(entry);
    if (drawn) byId("log").append(drawn);
  }

  /** Returns nothing for an entry that only changes an earlier one. */
  draw(entry) {
    const question = this.questions.get(entry.code);
    switch (entry.kind) {
      case "user":
        return element("div.user", element("span.unseen", words("You: ")), entry.text && element("p", entry.text), listedFiles(this.chat, entry));
      case "reply":
      case "aside":
        return this.reply(entry);
      case "note":
        return element("p.note", entry.text);
      case "stop":
        return element("p.note", words("You asked it to stop."));
      case "step":
        return this.beginStep(entry);
      case "preview":
        // If others began just before it, we can't tell whose it is.
        if (!this.steps.at(-1)?.isAlone) return preview(entry.text);
        this.steps.at(-1).card.append(preview(entry.text));
        break;
      case "step_ended":
        this.endStep(entry);
        break;
      case "question":
        question?.show(false); // its code has come up again
        this.questions.set(entry.code, new Question(this.chat, entry));
        return this.questions.get(entry.code).card;
      case "answer":
        if (question) question.reason = entry.reason;
        break;
      case "settled":
        if (question) question.outcome = entry.outcome;
        break;
    }
  }

  /** Only a model's text has a `tree`. Any other is shown just as it is. */
  reply(entry) {
    const { diffs = [], rows = [], tree, text, style } = entry;
    const table = rows.length > 0 && element("dl.rows", rows.flatMap(([name, about]) => [element("dt", name), element("dd", about)]));
    const body = tree ? markdown(tree) : text.trim() && element("p.plain", text.trimEnd());
    const drawn = element("div.reply", diffs.map((diff) => preview(diff)), table, body, listedFiles(this.chat, entry));
    if (style === "error") drawn.classList.add("error");
    return drawn;
  }

  /** An entry that an earlier release stored has no `step_id`, and its line has to serve as one. */
  beginStep({ text, step_id = text }) {
    const card = element("div.step", element("details", element("summary", unmasked(text))));
    const isAlone = this.entries.at(-2)?.kind !== "step";
    if (!isAlone && this.steps.length > 0) this.steps.at(-1).isAlone = false;
    this.steps.push({ id: step_id, card, isAlone });
    return card;
  }

  /** The result's first line is always in sight, and the rest is a click away. */
  endStep({ step, step_id = step, is_ok, text }) {
    const at = this.steps.findLastIndex(({ id }) => id === (step_id ?? id));
    if (at < 0) return; // it began before the entries that we have
    const [{ card }] = this.steps.splice(at, 1);
    card.classList.add(is_ok ? "ok" : "failed");
    const gist = text.trim().split("\n")[0].slice(0, 200);
    card.querySelector("summary").append(element("span.gist", is_ok ? "✓ " : "✗ ", gist));
    card.querySelector("details").append(preview(text.trim() || words("It gave no result.")));
  }
}
