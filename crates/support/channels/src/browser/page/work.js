// Draws what is going on in the chat: the reply so far, the plan, the subagents and the status.
/* global byId, element, setText, markdown, unmasked, words */
/* exported IDLE, showWork */

const IDLE = { is_working: false, is_waiting: false, reply: "", tree: [], plan: [], strands: [], questions: [] };
const STEP_STATUSES = {
  pending: ["○", "Pending"], running: ["●", "Running"], done: ["✓", "Done"], failed: ["✗", "Failed"], skipped: ["–", "Skipped"],
};
let drawnReply = null;

function showWork(live) {
  if (live.reply !== drawnReply) byId("unfinished").replaceChildren(...markdown(live.tree));
  drawnReply = live.reply;
  byId("plan").replaceChildren(...live.plan.map(planStep));
  const strand = ([name, doing]) => element("li", element("b", unmasked(name)), " ", unmasked(doing));
  byId("strands").replaceChildren(...live.strands.map(strand));

  const status = live.is_waiting ? "Waiting for other conversations to finish…" : "Working…";
  setText(byId("status"), live.is_working && live.questions.length === 0 ? words(status) : "");
  byId("stop").hidden = !live.is_working;
  byId("message").placeholder = words(live.is_working ? "Add to the task" : "Write a message");
}

function planStep({ title, status }) {
  const [sign, label] = STEP_STATUSES[status];
  const mark = Object.assign(element("span.mark", sign), { role: "img", ariaLabel: words(label) });
  return element(`li.${status}`, mark, unmasked(title));
}
