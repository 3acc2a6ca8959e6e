// Every page works without this. It adds live updates, local times and keys.
"use strict";

const POLL_MS = 1000;
// Time passes without a change in the store, and requests expire.
const REFRESH_ANYWAY_MS = 60_000;
const LOCAL_TIME = new Intl.DateTimeFormat(undefined, {
  day: "numeric", month: "short", year: "numeric",
  hour: "numeric", minute: "2-digit", timeZoneName: "short",
});

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
// Each live region's HTML as the server sent it, before anyone opened or typed anything.
const served = new Map(all("[data-live]").map((region) => [region.id, region.outerHTML]));
let submitting = false;

function localiseTimes() {
  for (const time of all("time")) time.textContent = LOCAL_TIME.format(new Date(time.dateTime));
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

function replaceRegion(region, fresh) {
  served.set(region.id, fresh.outerHTML);
  const focused = document.activeElement?.id;
  const open = all("details[id]", region).map((one) => [one.id, one.open]);
  const typed = all("textarea[id]", region).map((one) => [one.id, one.value]);
  region.replaceWith(fresh);
  for (const [id, was] of open) document.getElementById(id)?.toggleAttribute("open", was);
  for (const [id, value] of typed) Object.assign(document.getElementById(id) ?? {}, { value });
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

async function ask(address) {
  const response = await fetch(address, { headers: { "X-Refresh": "1" } });
  if (response.status === 401) location.reload();
  if (!response.ok) throw new Error(`${address} answered ${response.status}`);
  return response.text();
}

// Returns whether to go on watching.
async function refresh() {
  const fresh = new DOMParser().parseFromString(await ask(location.href), "text/html");
  if (submitting) return true;
  if (termsChanged(fresh)) return false;
  document.title = fresh.title;
  for (const region of all("[data-live]")) {
    const next = fresh.getElementById(region.id);
    if (next && next.outerHTML !== served.get(region.id)) replaceRegion(region, next);
  }
  localiseTimes();
  return true;
}

async function watch() {
  let seen = document.querySelector("main").dataset.revision;
  let refreshedAt = Date.now();
  showConnection("on", "Live");
  for (;;) {
    await new Promise((wake) => setTimeout(wake, POLL_MS));
    try {
      const changes = await ask("/changes");
      if (changes !== seen || Date.now() - refreshedAt > REFRESH_ANYWAY_MS) {
        if (!(await refresh())) return;
        [seen, refreshedAt] = [changes, Date.now()];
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
  const typing = event.target.matches("input, textarea");
  if (!step || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const rows = all("a.row-link");
  rows[Math.max(0, rows.indexOf(document.activeElement) + step)]?.focus();
});

document.addEventListener("submit", (event) => {
  if (submitting) return event.preventDefault();
  submitting = true;
  if (event.submitter?.dataset.busy) event.submitter.textContent = event.submitter.dataset.busy;
  event.target.setAttribute("aria-busy", "true");
});

// The Back button may bring a page back as it was left, in mid-submission.
addEventListener("pageshow", (event) => event.persisted && location.reload());

localiseTimes();
if (served.size) watch();
