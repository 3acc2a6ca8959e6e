// Everything from the server goes onto the page as text, never as markup.
"use strict";

const POLL_MS = 2000;
const HUMAN = { "": "Speak to a human", asked: "A human is called", here: "A human is here" };

const byId = (id) => document.getElementById(id);
const headers = { Authorization: `Bearer ${encodeURIComponent(location.hash.slice(1))}` };
// The server sends the messages from `start` on, and every offer, since an offer's line can change.
const known = new Map();
let start = 0;
let shown = [];
let proposal = null;
let busy = false;
// Counts actions, so that a poll that left before one cannot undo what it showed.
let actions = 0;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function fillTerms(list, rows) {
  list.replaceChildren(...rows.map(([name, value]) => {
    const row = element("div");
    row.append(element("dt", name), element("dd", value));
    return row;
  }));
  return list;
}

function lineOf(line, them) {
  const names = { person: "You", agent: `Agent for ${them}`, operator: `A human at ${them}` };
  const item = element("li", "", line.author);
  item.append(element("small", [names[line.author], line.move].filter(Boolean).join(" · ")));
  if (line.text) item.append(Object.assign(element("p", line.text), { dir: "auto" }));
  if (line.terms) item.append(fillTerms(element("dl", "", "terms"), line.terms));
  if (line.source) item.append(element("small", `Source: ${line.source}`, "source"));
  return item;
}

// Lines already there are left alone, so that a screen reader speaks only the new ones.
function showLines({ lines: news, next, them }) {
  for (const line of news) known.set(String(line.order), line);
  start = next;
  const lines = [...known.values()].sort(({ order: a }, { order: b }) => a[0] - b[0] || a[1] - b[1]);
  const keys = lines.map((line) => JSON.stringify(line));
  let same = 0;
  while (same < shown.length && shown[same] === keys[same]) same += 1;
  for (const stale of [...byId("lines").children].slice(same)) stale.remove();
  byId("lines").append(...lines.slice(same).map((line) => lineOf(line, them)));
  shown = keys;
  return same < keys.length;
}

function show(transcript) {
  const over = ["done", "ended"].includes(transcript.state);
  document.title = `Negotiation with ${transcript.them}`;
  byId("chat").hidden = false;
  byId("them").textContent = transcript.them;
  byId("subject").textContent = `${transcript.subject} · you are ${transcript.you}`;
  if (byId("status").textContent !== transcript.status) byId("status").textContent = transcript.status;
  byId("status").className = transcript.state;
  Object.assign(byId("human"), { textContent: HUMAN[transcript.human], disabled: !!transcript.human });
  byId("compose").hidden = over && !transcript.human;
  const grew = showLines(transcript);
  proposal = transcript.proposal;
  byId("proposal").hidden = !proposal;
  byId("accept").hidden = !!proposal || !transcript.acceptable;
  byId("accept").textContent = `Accept ${transcript.acceptable}…`;
  if (proposal) {
    byId("question").textContent = proposal.question;
    byId("warning").textContent = proposal.warning;
    fillTerms(byId("proposed"), proposal.terms);
  }
  if (grew) scrollToEnd();
}

function scrollToEnd() {
  byId("scroll").scrollTop = byId("scroll").scrollHeight;
}

function complain(message) {
  Object.assign(byId("problem"), { textContent: message, hidden: !message });
}

// Resolves to the response, or to null once the refusal is on the page.
async function ask(options) {
  const response = await fetch(`conversation?start=${start}`, { headers, ...options });
  if (response.ok) return response;
  const { message } = (await response.json()).error;
  if (response.status === 401) {
    byId("chat").hidden = true;
    byId("closed").hidden = false;
    byId("closed-why").textContent = message;
  } else {
    complain(response.status === 413 ? "That is far too long. Nothing was recorded." : message);
  }
  return null;
}

async function follow(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const line of lines) show(JSON.parse(line));
  }
}

async function act(action, taken = () => {}) {
  if (busy) return;
  busy = true;
  actions += 1;
  byId("send").disabled = byId("confirm").disabled = byId("drop").disabled = true;
  complain("");
  try {
    const response = await ask({ method: "POST", body: JSON.stringify(action) });
    if (response) {
      taken();
      await follow(response);
    }
  } catch {
    complain("The connection was lost. Check above whether that arrived before you send it again.");
  }
  byId("send").disabled = byId("confirm").disabled = byId("drop").disabled = busy = false;
}

async function watch() {
  while (byId("closed").hidden) {
    const before = actions;
    try {
      const transcript = busy || document.hidden ? null : await (await ask())?.json();
      if (transcript && before === actions) show(transcript);
    } catch {
      byId("status").textContent = "Reconnecting…";
    }
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  }
}

byId("compose").addEventListener("submit", (event) => {
  event.preventDefault();
  const message = { action: "say", text: byId("text").value, shown: proposal ? [proposal.number] : [] };
  act(message, () => { byId("text").value = ""; });
});
byId("text").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("compose").requestSubmit();
});
byId("human").addEventListener("click", () => act({ action: "human" }));
byId("confirm").addEventListener("click", () => act({ action: "confirm", number: proposal.number }));
byId("accept").addEventListener("click", () => act({ action: "accept" }));
byId("drop").addEventListener("click", () => act({ action: "drop" }));
// A phone's keyboard must not cover the terms that wait to be confirmed.
addEventListener("resize", scrollToEnd);
addEventListener("hashchange", () => location.reload());

watch();
