// A question's card. Its buttons send ordinary messages, such as `yes CODE`.
/* global byId, element, setText, preview, unmasked, words, post, newId, attempt, isEnter */
/* exported Question */

const BUTTONS = { yes: "Approve", always: "Always", no: "Decline" };
const OUTCOMES = { yes: "Approved", always: "Approved from now on", remember: "Approved and remembered", no: "Declined" };

/** A press that follows another this soon, and this near, is the rest of a double click or tap. */
const REPEAT_MS = 700;
const REPEAT_PIXELS = 16;
let lastPress = { time: -Infinity, x: 0, y: 0, isRepeat: false };

function notePress({ timeStamp: time, clientX: x, clientY: y }) {
  const isNear = Math.hypot(x - lastPress.x, y - lastPress.y) < REPEAT_PIXELS;
  lastPress = { time, x, y, isRepeat: isNear && time - lastPress.time < REPEAT_MS };
}
addEventListener("pointerdown", notePress, { capture: true });

function capitalised(word) {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

class Question {
  constructor(chat, entry) {
    this.chat = chat;
    this.entry = entry;
    this.shownAt = performance.now();
    /** With nothing to look over, its text speaks of yes and no, and so do its buttons. */
    this.hasPreview = entry.preview.trim() !== "";
    /** Later entries fill in these two. */
    this.outcome = "";
    this.reason = "";
    this.controls = element("fieldset.buttons", entry.choices.map((choice) => this.button(choice)));
    this.controls.ariaLabel = entry.text;
    if (entry.choices.includes("no")) this.controls.append(this.reasonField());
    this.footer = element("p.outcome");
    const tool = entry.text.match(/^Allow (\w+)\?$/)?.[1];
    const asked = element("p.asked", tool ? words("Allow {}?", tool) : unmasked(entry.text));
    const shown = this.hasPreview && preview(entry.preview);
    this.card = element("section.question", asked, shown, this.controls, this.footer);
  }

  button(choice) {
    const label = words((this.hasPreview && BUTTONS[choice]) || capitalised(choice));
    const made = element(choice === "yes" ? "button.primary" : "button", label);
    made.value = choice;
    made.onclick = (click) => {
      if (this.isMeantBy(click)) this.answer(choice);
    };
    return made;
  }

  /** The next question can appear under the pointer between the two halves of a double click. */
  isMeantBy(click) {
    const isByKeyboard = click.detail === 0;
    return isByKeyboard || (click.detail === 1 && !lastPress.isRepeat && lastPress.time > this.shownAt);
  }

  reasonField() {
    this.field = element("input");
    this.field.placeholder = this.field.ariaLabel = words("If not, why? (optional)");
    this.field.onkeydown = (event) => {
      if (isEnter(event) && this.field.value.trim()) this.answer("no");
    };
    return this.field;
  }

  async answer(choice) {
    const reason = choice === "no" ? this.field.value : "";
    const text = `${choice} ${this.entry.code} ${reason}`.trim();
    this.controls.disabled = true; // a second click would send a second message
    const isSent = await attempt("Your answer was not sent", () => post(this.chat, newId(), text));
    this.controls.disabled = isSent;
    // The button is about to go, and would take the keyboard's place on the page with it.
    if (isSent) byId("message").focus();
  }

  show(isOpen) {
    this.card.classList.toggle("open", isOpen);
    this.controls.hidden = !isOpen;
    this.footer.className = `outcome ${this.outcome in OUTCOMES ? this.outcome : ""}`;
    const { code, minutes } = this.entry;
    if (isOpen) return setText(this.footer, words("Question {}. No answer in {} minutes means no.", code, minutes));
    const word = this.outcome || "closed with no answer";
    const outcome = words((this.hasPreview && OUTCOMES[word]) || capitalised(word));
    // A reason that was still being typed is shown too, so that it can be copied.
    const unsent = this.field?.value.trim();
    if (this.reason) return setText(this.footer, words("{}: {}", outcome, this.reason));
    setText(this.footer, unsent ? words("{} (not sent: {})", outcome, unsent) : outcome);
  }
}
