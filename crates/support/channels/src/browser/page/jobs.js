// The scheduled jobs: their list, and a line in the chat for each that is at work there.
/* global byId, element, button, setText, unmasked, words, LANGUAGE, request, attempt */
/* exported showJobs */

const JOB_BADGES = { waiting: "waiting", running: "working", asking: "needs you" };
const JOB_LINES = { waiting: "Job {} is waiting…", running: "Job {} is running…", asking: "Job {} needs your answer." };
let drawnJobs = "";

function showJobs(jobs, chat) {
  // Drawing them again for every piece of a reply would swallow clicks.
  if (JSON.stringify([jobs, chat]) === drawnJobs) return;
  drawnJobs = JSON.stringify([jobs, chat]);

  const busy = jobs.filter((job) => job.state !== "idle");
  setText(byId("jobs-badge"), busy.length > 0 ? words(JOB_BADGES[busy[0].state]) : String(jobs.length || ""));
  byId("running-jobs").replaceChildren(...busy.filter((job) => job.chat === chat).map(jobLine));

  const hadFocus = byId("job-list").contains(document.activeElement);
  byId("no-jobs").hidden = jobs.length > 0;
  byId("job-list").replaceChildren(...jobs.map(jobCard));
  if (hadFocus) byId("close-jobs").focus();
}

function jobLine({ id, state }) {
  return element("li", element("span", words(JOB_LINES[state], id)), button("button", words("Stop"), () => act(id, "stop")));
}

function jobCard(job) {
  const { id, state } = job;
  const fact = (name, lines) => [element("dt", words(name)), ...lines.map((line) => element("dd", unmasked(line)))];
  const facts = element("dl", fact("Next run", [nextRun(job)]), fact("Last run", [lastRun(job)]), fact("Without asking", grants(job)));

  const place = byId("jobs-problem");
  const [label, action] = state === "idle" ? ["Run now", "run"] : ["Stop", "stop"];
  const cancel = () => confirm(words("Cancel job {}? It will never run again.", id)) && act(id, "cancel", place);
  const buttons = element("div.buttons", button("button", words(label), () => act(id, action, place)), button("button.danger", words("Cancel job"), cancel));
  const title = element("h3", words("Job {}", id), state !== "idle" && element("span.badge", words(JOB_BADGES[state])));
  return element("li", title, element("p.prompt", unmasked(job.prompt)), facts, buttons);
}

function act(id, action, place) {
  return attempt("Not done", () => request(`/jobs/${id}/${action}`, {}, { method: "POST" }), place);
}

function moment(milliseconds) {
  const style = { weekday: "short", year: "numeric", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" };
  // The gateway, whose zone the cron fields are in, may be somewhere else.
  return new Date(milliseconds).toLocaleString(LANGUAGE, { ...style, timeZoneName: "short" });
}

function nextRun({ next_run, cron }) {
  if (next_run === null) return "–";
  return cron ? words("{}, repeats {}", moment(next_run), cron) : words("{}, once", moment(next_run));
}

function lastRun({ last_run }) {
  if (!last_run) return words("None yet");
  const [time, isOk, text] = last_run;
  return words(isOk ? "{}, finished: {}" : "{}, did not finish: {}", moment(time), text);
}

function grants({ may_write, may_send_to, may_send_files }) {
  const lines = [];
  if (may_write.length > 0) lines.push(words("Write {}", may_write.join(", ")));
  if (may_send_to.length > 0) lines.push(words("Post texts to {}", may_send_to.join(", ")));
  if (may_send_files.length > 0) lines.push(words("Send {} to {}", may_send_files.join(", "), may_send_to.join(", ")));
  return lines.length > 0 ? lines : [words("Nothing. It asks before each change.")];
}

byId("show-jobs").onclick = () => byId("jobs").showModal();
byId("close-jobs").onclick = () => byId("jobs").close();
