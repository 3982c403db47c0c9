// Steps through a lesson's runs by hand. The address keeps the place, as `#run=1&at=4`.
/* global asText, element, framesOf, path_to_root, translate */

/** An older message that is longer than this is folded. */
const FOLD_CHARS = 200;

function messageCard(message, number, isFresh) {
  const thinking = message.reasoning_content || message.reasoning;
  const calls = Array.isArray(message.tool_calls) ? message.tool_calls : [];
  const lines = [
    thinking && translate("Thinking: {text}", { text: asText(thinking) }),
    message.content && asText(message.content),
    ...calls.map((call) => `● ${asText(call?.function?.name)} ${asText(call?.function?.arguments)}`),
  ];
  const text = lines.filter(Boolean).join("\n");
  const role = element("b", `${number} · ${asText(message.role)}`);
  const card = element(isFresh ? "li.fresh" : "li", role, element("div.text", text));
  if (text.length > FOLD_CHARS && (!isFresh || message.role === "system")) {
    const summary = element("summary", role, ` ${text.slice(0, FOLD_CHARS)}`);
    card.replaceChildren(element("details", summary, element("div.text", text)));
  }
  card.dataset.role = asText(message.role);
  return card;
}

function originNote({ agent, model, scripted }) {
  if (scripted) return element("p.origin.scripted", translate("Scripted: we wrote the model's replies, and no model took part. The program, {agent}, and its tools really ran.", { agent }));
  return element("p.origin", translate("Recorded: the replies are those that {model} really gave to {agent}.", { agent, model }));
}

class Player {
  constructor(runs) {
    this.runs = runs;
    const option = ({ name, header }) => element("option", `${name} (${header.scripted ? translate("scripted") : translate("recorded")})`);
    this.chooser = Object.assign(element("select", runs.map(option)), { ariaLabel: translate("The run") });
    this.chooser.onchange = () => this.show(this.chooser.selectedIndex, 0);
    this.back = Object.assign(element("button.back", translate("Back")), { onclick: () => this.move(-1) });
    this.next = Object.assign(element("button.forward", translate("Next")), { onclick: () => this.move(1) });
    this.slider = Object.assign(element("input"), { type: "range", min: 0, ariaLabel: translate("The place in the run") });
    this.slider.oninput = () => this.show(this.run, this.slider.valueAsNumber);
    this.counter = element("span.counter");
    this.origin = element("div");
    this.drawing = Object.assign(element("img"), { alt: translate("The loop, with a ring round the place that the run has reached") });
    this.caption = Object.assign(element("p.caption"), { role: "status" });
    this.requestTitle = element("summary");
    this.requestBody = element("pre");
    this.request = element("details.request", this.requestTitle, this.requestBody);
    this.list = element("ol.messages");
    const controls = element("div.controls", this.back, this.next, this.slider, this.counter);
    const where = element("div.where", controls, this.drawing, this.caption);
    this.node = element("div.player", this.chooser, this.origin, element("div.stage", where, this.list), this.request);
  }

  showAddressed() {
    const place = new URLSearchParams(location.hash.slice(1));
    const [run, at] = ["run", "at"].map((name) => (parseInt(place.get(name)) || 1) - 1);
    this.show(run in this.runs ? run : 0, at);
  }

  move(by) {
    this.show(this.run, this.at + by);
  }

  show(run, at) {
    if (run !== this.run) {
      this.frames = framesOf(this.runs[run]);
      this.origin.replaceChildren(originNote(this.runs[run].header));
    }
    const last = this.frames.length - 1;
    this.run = this.chooser.selectedIndex = run;
    this.at = Math.max(0, Math.min(at, last));
    history.replaceState(null, "", `#run=${run + 1}&at=${this.at + 1}`);
    Object.assign(this.slider, { max: last, value: this.at });
    this.counter.textContent = `${this.at + 1} / ${last + 1}`;
    // Not `disabled`, which would take the keyboard's focus away.
    this.back.ariaDisabled = this.at === 0;
    this.next.ariaDisabled = this.at === last;
    this.showFrame(this.frames[this.at]);
  }

  showFrame({ agent, place, caption, messages, fresh, request, requestCount }) {
    this.drawing.src = `${path_to_root}drawings/00-loop.svg#${place}`;
    this.caption.replaceChildren(agent && element("b", `${agent}: `), caption);
    this.list.replaceChildren(...messages.map((message, at) => messageCard(message, at, fresh.includes(message))));
    this.list.scrollTop = this.list.scrollHeight;
    this.request.hidden = !request;
    this.requestTitle.textContent = translate("Request {number}, exactly as it was sent", { number: requestCount });
    this.requestBody.textContent = JSON.stringify(request, null, 2);
  }
}

const runData = document.getElementById("runs");
if (runData) {
  const player = new Player(JSON.parse(runData.textContent));
  runData.after(player.node);
  player.showAddressed();
  addEventListener("hashchange", () => player.showAddressed());
  // On this page the arrow keys step, and don't turn the page.
  addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by || event.altKey || event.metaKey || event.target.closest("dialog")) return;
    event.stopPropagation();
    if (!event.target.matches("input, select")) player.move(by);
  }, { capture: true });
}
