// Pages are made by the server. This keeps them current, by fetching the same address again and swapping the
// regions that differ, and adds the keyboard.

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const asServed = new Map(all("[data-region]").map((region) => [region.id, region.outerHTML]));
const address = new URL(location);
let shown = document.body.dataset;
let loading = null;

async function refresh() {
  loading?.abort();
  const mine = (loading = new AbortController());
  const url = new URL(address);
  url.searchParams.set("full", "1");
  try {
    const response = await fetch(url, { signal: mine.signal });
    if (response.redirected || response.status === 404) return location.reload(); // What was shown has moved or gone.
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    shown = page.body.dataset;
    all("[data-region]", page).forEach(swap);
    delete document.body.dataset.pending;
  } catch {
    // A newer request took its place, or the viewer has stopped, which `poll` reports.
  } finally {
    if (loading === mine) loading = null;
  }
}

function swap(region) {
  const old = document.getElementById(region.id);
  if (!old || asServed.get(region.id) === region.outerHTML || one(":popover-open", old)) return;
  asServed.set(region.id, region.outerHTML);
  const focused = old.contains(document.activeElement) && document.activeElement;
  for (const details of all("details[id]", old)) one(`#${details.id}`, region)?.toggleAttribute("open", details.open);
  old.replaceWith(region);
  const isTwin = (each) => (focused.id ? each.id === focused.id : each.href && each.href === focused.href);
  if (focused) all("[id], a", region).find(isTwin)?.focus({ preventScroll: true });
}

async function poll() {
  if (!document.hidden) {
    const url = `/api/version?token=${address.searchParams.get("token")}`;
    const now = await fetch(url).then((response) => response.ok && response.json(), () => false);
    one("#offline").hidden = Boolean(now);
    // A search is not run again unasked, since the user's recall hooks see each one.
    const follows = address.searchParams.get("q") ? [] : document.body.dataset.follows.split(" ").filter(Boolean);
    const outdated = now && follows.some((name) => String(now[name]) !== shown[name]);
    if (outdated && !loading && !one(":popover-open")) refresh();
  }
  setTimeout(poll, 1000);
}

function filterAsTyped(form) {
  let timer;
  const apply = () => {
    clearTimeout(timer);
    address.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", address);
    refresh();
  };
  form.addEventListener("input", (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(apply, event.target.name === "q" ? 90 : 0);
  });
  form.addEventListener("compositionend", apply);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply();
  });
}

function guardUnsaved(form) {
  form.addEventListener("input", () => form.toggleAttribute("data-unsaved", true));
  form.addEventListener("submit", () => form.removeAttribute("data-unsaved"));
  addEventListener("beforeunload", (event) => form.hasAttribute("data-unsaved") && event.preventDefault());
}

function step(by) {
  const stops = all("[data-stop]");
  const next = stops.indexOf(document.activeElement) + by;
  (next < 0 ? one("#search") : stops[next])?.focus();
}

function goToSearch() {
  if (!one("#search")) location.assign(`${one("#to-memories").href}#search`);
  one("#search")?.focus();
  one("#search")?.select();
}

function actionFor({ key, target, ctrlKey, metaKey, altKey }) {
  const editor = target.closest(".editor");
  if (ctrlKey || metaKey || altKey) return key === "Enter" && editor && (() => editor.requestSubmit());
  if (key === "ArrowDown" && target.matches("#search, [data-stop]")) return () => step(1);
  if (key === "ArrowUp" && target.matches("[data-stop]")) return () => step(-1);
  if (target.matches("input, textarea, select")) return null;
  if (key === "j" || key === "k") return () => step(key === "j" ? 1 : -1);
  if (key === "/") return goToSearch;
  const control = all("[data-key]").find((each) => each.dataset.key === key);
  return control && (() => control.click());
}

addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (action) {
    event.preventDefault();
    action();
  }
});

// A notice belongs to the action that led here, and not to the address.
if (address.searchParams.has("said")) {
  address.searchParams.delete("said");
  history.replaceState(null, "", address);
}
all("form[data-instant]").forEach(filterAsTyped);
all("form.editor").forEach(guardUnsaved);
if ("pending" in shown) refresh();
poll();
