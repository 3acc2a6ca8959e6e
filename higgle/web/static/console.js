// Every page works without this. It adds live updates, local times and keys.
"use strict";

const POLL_MS = 1000;
const LOCAL_TIME = new Intl.DateTimeFormat(undefined, {
  day: "numeric", month: "short", year: "numeric",
  hour: "numeric", minute: "2-digit", timeZoneName: "short",
});

const main = document.querySelector("main");
const DRAFT = `draft ${main.dataset.operator} ${location.pathname}`;
let submitting = false;

function localiseTimes(root) {
  for (const time of all("time", root)) time.textContent = LOCAL_TIME.format(new Date(time.dateTime));
}

// What was typed outlasts a sign-in, and a new reading of changed terms. It stays in this tab.
function saveDraft() {
  const fields = all(`:is(${FIELDS})[id]:not([type=password])`).filter((one) => edited.has(one));
  if (fields.length) sessionStorage.setItem(DRAFT, JSON.stringify(fields.map((one) => [one.id, readField(one)])));
}

function restoreDraft() {
  for (const [id, value] of JSON.parse(sessionStorage.getItem(DRAFT) ?? "[]")) {
    const field = document.getElementById(id);
    if (!field) continue;
    writeField(field, value);
    edited.add(field);
  }
  sessionStorage.removeItem(DRAFT);
}

function showConnection(state, words) {
  const light = document.getElementById("connection");
  if (light.dataset.state === state) return;
  light.dataset.state = state;
  light.textContent = words;
}

// Terms never change under a reader's eyes: the page stops, and asks to be read again.
function termsChanged(fresh) {
  const seen = document.querySelector("[data-terms]")?.dataset.terms;
  const current = fresh.querySelector("[data-terms]")?.dataset.terms;
  if (!seen || !current || seen === current) return false;
  document.getElementById("stale").hidden = false;
  for (const control of all("#ruling button")) control.disabled = true;
  showConnection("off", "Out of date");
  return true;
}

async function ask(address) {
  const response = await fetch(address, { headers: { "X-Refresh": "1" } });
  if (response.status === 401) {
    saveDraft();
    // Not a reload, which would send a refused form again.
    location.replace(`/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`);
  }
  if (!response.ok) throw new Error(`${address} answered ${response.status}`);
  return response.text();
}

// Returns whether to go on watching.
async function refresh() {
  const fresh = new DOMParser().parseFromString(await ask(location.href), "text/html");
  if (submitting) return true;
  if (termsChanged(fresh)) return false;
  document.title = fresh.title;
  localiseTimes(fresh);
  // Signing in again in another tab changes the token.
  const token = fresh.querySelector("[name=csrf]").value;
  for (const field of all("[name=csrf]")) field.value = token;
  for (const region of all("[data-live]")) {
    const next = fresh.getElementById(region.id);
    if (next) updateRegion(region, next);
  }
  return true;
}

async function watch() {
  let seen = main.dataset.revision;
  showConnection("on", "Live");
  for (;;) {
    await new Promise((wake) => setTimeout(wake, POLL_MS));
    try {
      const changes = await ask("/changes");
      if (changes !== seen) {
        if (!(await refresh())) return;
        seen = changes;
      }
      showConnection("on", "Live");
    } catch {
      showConnection("off", "Reconnecting");
    }
  }
}

// J and K move along a list. No key rules on a deal.
document.addEventListener("keydown", (event) => {
  const step = { j: 1, k: -1 }[event.key];
  const typing = event.target.matches(FIELDS);
  if (!step || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const rows = all("a.row-link");
  rows[Math.max(0, rows.indexOf(document.activeElement) + step)]?.focus();
});

document.addEventListener("submit", (event) => {
  // A search or a download is safe to repeat, and a download never leaves the page.
  if (event.target.getAttribute("method") !== "post") return;
  if (submitting) return event.preventDefault();
  submitting = true;
  if (event.submitter?.dataset.busy) event.submitter.textContent = event.submitter.dataset.busy;
  event.target.setAttribute("aria-busy", "true");
});

// The Back button may bring a page back as it was left, in mid-submission.
addEventListener("pageshow", (event) => event.persisted && location.reload());

document.querySelector("#stale a")?.addEventListener("click", saveDraft);

// A refused form comes back filled in, but a refresh asks for an empty one.
if ("refused" in main.dataset) for (const field of all(FIELDS)) edited.add(field);
localiseTimes(document);
if (document.querySelector("[data-live]")) {
  watch();
  restoreDraft();
}
