// Turns a trace's records into frames: what there is to see after each thing that happened.
/* global translate */
/* exported asText, framesOf */

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value ?? ""));

/** The messages of one agent: the one that the user talks to, or a child. */
class Lane {
  constructor(name, protocol) {
    this.name = name;
    this.resultRole = protocol === "json" ? "user" : "tool";
    /** Every message that it ever sent, by its number in the trace. */
    this.sent = [];
    /** The numbers of those in the conversation's last request. */
    this.numbers = [];
    this.settings = {};
    /** Its last request, and the list as it stands. A frame keeps these, so neither is changed in place. */
    this.request = null;
    this.messages = [];
    this.requestCount = 0;
  }

  /** `place` is the id of a box in the drawing of the loop. `fresh` are the messages to point out. */
  frame(place, caption, fresh = []) {
    const { name, messages, request, requestCount } = this;
    return { agent: name, place, caption, messages, fresh, request, requestCount };
  }

  append(place, caption, message) {
    this.messages = [...this.messages, message];
    return this.frame(place, caption, [message]);
  }

  input({ text }) {
    if (text.startsWith("/")) return this.frame("", translate("You type {text}, a command for the program itself.", { text }));
    return this.append("messages", translate("Your message joins the list."), { role: "user", content: text });
  }

  joined({ text }) {
    return this.append("messages", translate("You write during the turn, and that joins the list."), { role: "user", content: text });
  }

  child() {
    return this.frame("tools", translate("A child is started, with a list of its own."));
  }

  asked(record) {
    this.sent.push(...record.new);
    const numbers = record.messages.flatMap(([start, end]) => [...this.sent.keys()].slice(start, end));
    const hasGrown = this.numbers.every((number, at) => numbers[at] === number);
    this.settings = record.settings ?? this.settings;
    // With no tools and a system prompt of its own, it is not the conversation.
    const isAside = !this.settings.tools && this.numbers.length > 0 && numbers[0] !== this.numbers[0];
    if (!isAside) this.numbers = numbers;
    this.messages = numbers.map((number) => this.sent[number]);
    this.request = { ...this.settings, messages: this.messages };
    this.requestCount += 1;
    const values = { number: this.requestCount, count: numbers.length };
    if (isAside) {
      const caption = translate("Request {number} is outside the conversation, as when the program asks for a summary. Messages: {count}.", values);
      return this.frame("model", caption, record.new);
    }
    const caption = hasGrown
      ? translate("Request {number} sends the whole list to the model. Messages: {count}.", values)
      : translate("Request {number} sends another list: the program has cut, summarised or replaced the last. Messages: {count}.", values);
    return this.frame("model", caption, record.new);
  }

  reply({ body }) {
    const message = { ...body?.choices?.[0]?.message, role: "assistant" };
    return this.append("model", translate("The model writes one more message."), message);
  }

  choice({ question, answer }) {
    return this.frame("", translate("The program asks: {question} The answer is: {answer}", { question, answer }));
  }

  tool({ name, result, ok }) {
    const caption = ok
      ? translate("Our code runs {name}, and its result joins the list.", { name })
      : translate("The call of {name} is refused, or fails. That is a result too, and joins the list.", { name });
    return this.append("tools", caption, { role: this.resultRole, content: result });
  }

  error({ error }) {
    return this.frame("model", translate("The request fails: {why}", { why: error.message }));
  }

  stop({ reason, message }) {
    if (reason === "answered") return this.frame("answer", translate("That reply calls no tool, so it is the answer."));
    return this.frame("", translate("The turn ends, as `{reason}`. {message}", { reason, message: message ?? "" }));
  }
}

/** The method of `Lane` for each type of record. A type that is not here is passed over. */
const METHODS = { input: "input", joined: "joined", child: "child", request: "asked", reply: "reply", choice: "choice", tool: "tool", error: "error", stop: "stop" };

function framesOf({ header, records }) {
  const lanes = new Map([[undefined, new Lane("", header.protocol)]]);
  const frames = [];
  for (const record of records.filter((it) => it.type in METHODS)) {
    if (!lanes.has(record.child)) lanes.set(record.child, new Lane(record.name ?? `child ${record.child}`, header.protocol));
    frames.push(lanes.get(record.child)[METHODS[record.type]](record));
  }
  return frames;
}
