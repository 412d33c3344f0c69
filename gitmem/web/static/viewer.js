// Pages are made by the server. This keeps them current, by fetching the same address again and swapping the
// regions that differ, and adds selecting and the keyboard.

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const htmlOf = (region) => region.outerHTML.replaceAll(region.ownerDocument.body.dataset.once, "");
const asServed = new Map(all("[data-region]").map((region) => [region.id, htmlOf(region)]));
const address = new URL(location);
let shown = document.body.dataset;
let loading = null;

// The answer of a JSON route, or null if the viewer has stopped or has a new token.
async function ask(path) {
  const query = [...address.searchParams].filter(([name]) => name === "token" || name === "repo");
  const response = await fetch(`${path}?${new URLSearchParams(query)}`).catch(() => null);
  one("#offline").hidden = Boolean(response) && response.status !== 401;
  return response?.ok ? response.json() : null;
}

async function refresh() {
  loading?.abort();
  const mine = (loading = new AbortController());
  const url = new URL(address);
  url.searchParams.set("full", "1");
  try {
    const response = await fetch(url, { signal: mine.signal });
    if (response.status === 401) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const regions = all("[data-region]", page);
    // What was shown has moved, gone or become unreadable.
    if (response.redirected || !regions.every(({ id }) => asServed.has(id))) return location.reload();
    shown = page.body.dataset;
    regions.forEach(swap);
    countSelected();
    delete document.body.dataset.pending;
  } catch {
    // A newer request took its place, or the viewer has stopped, which `ask` reports.
  } finally {
    if (loading === mine) loading = null;
  }
}

function swap(region) {
  const old = document.getElementById(region.id);
  const focused = old.contains(document.activeElement) && document.activeElement;
  // A new filter would forget the letters typed into it so far.
  if (asServed.get(region.id) === htmlOf(region) || one(":popover-open", old) || focused === old) return;
  asServed.set(region.id, htmlOf(region));
  const twinOf = (element) => all("[id], a", region).find((each) => (element.id ? each.id === element.id : each.href && each.href === element.href));
  for (const details of all("details[id]", old)) twinOf(details)?.toggleAttribute("open", details.open);
  for (const box of all("input:checked", old)) twinOf(box)?.toggleAttribute("checked", true);
  old.replaceWith(region);
  if (focused) twinOf(focused)?.focus({ preventScroll: true });
}

// Slow work is repeated less often.
async function repeat(work, milliseconds) {
  const started = performance.now();
  if (!document.hidden) await work();
  setTimeout(repeat, Math.max(milliseconds, 5 * (performance.now() - started)), work, milliseconds);
}

async function followVersions() {
  const now = await ask("/api/version");
  // A search is not run again unasked, since the user's recall hooks see each one.
  const follows = address.searchParams.get("q") ? [] : document.body.dataset.follows.split(" ");
  const outdated = now && follows.some((name) => name in now && String(now[name]) !== shown[name]);
  if (outdated && !loading && !one(":popover-open")) refresh();
}

async function followReview() {
  const waiting = await ask("/api/review");
  if (waiting) one(".side").toggleAttribute("data-waits", waiting.items > 0);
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

// Text leaves the page only once the viewer has answered, since an error page would take its place.
let isCleared = false;
async function sendIfRunning(event) {
  const { target: form, submitter } = event;
  if (isCleared || !one("textarea", form)) return;
  event.preventDefault();
  await ask("/api/version");
  if (!one("#offline").hidden) return form.popover && form.hidePopover();
  form.removeAttribute("data-unsaved");
  isCleared = true;
  form.requestSubmit(submitter);
  isCleared = false;
}

// A restarted viewer has another token and port. What was typed goes to it after the `#`, which no server is sent,
// and into a new tab, so that this one keeps the text if the memory has gone meanwhile.
function goOnInNewViewer(event) {
  event.preventDefault();
  const given = new URL(event.target.address.value);
  const url = new URL(address.pathname + address.search, given);
  url.searchParams.set("token", given.searchParams.get("token"));
  const editor = one(".editor");
  if (editor) url.hash = new URLSearchParams([...new FormData(editor)].filter(([name]) => name !== "once"));
  open(url, "_blank", "noopener");
}

function takeOverTyping(editor) {
  for (const [name, value] of new URLSearchParams(address.hash.slice(1))) {
    if (!editor.elements[name]) continue;
    editor.elements[name].value = value;
    editor.toggleAttribute("data-unsaved", true);
  }
  address.hash = "";
  history.replaceState(null, "", address);
}

function countSelected() {
  one("#selected output")?.replaceChildren(`${all(".rows :checked").length} selected`);
}

function step(by) {
  const stops = all("[data-stop]");
  const next = stops.findIndex((stop) => stop.parentElement.contains(document.activeElement)) + by;
  (next < 0 ? one("#search") : stops[next])?.focus();
}

function goToSearch() {
  if (!one("#search")) location.assign(`${one("#to-memories").href}#search`);
  one("#search")?.focus();
  one("#search")?.select();
}

function actionFor({ key, target, ctrlKey, metaKey, altKey }) {
  const save = target.closest(".editor, .sheet")?.querySelector(".primary");
  if (ctrlKey || metaKey || altKey) return key === "Enter" && save && (() => save.click());
  // Enter would press the first button of the whole form, which is not this sheet's.
  if (key === "Enter" && target.matches("#selected :is(input, select), .rows input")) return () => save?.click();
  if (key === "ArrowDown" && target.matches("#search, [data-stop]")) return () => step(1);
  if (key === "ArrowUp" && target.matches("[data-stop]")) return () => step(-1);
  if (target.matches("input:not([type=checkbox]), textarea, select")) return null;
  if (key === "j" || key === "k") return () => step(key === "j" ? 1 : -1);
  if (key === "/") return goToSearch;
  const control = key === "x" ? one(".rows li:focus-within input") : all("[data-key]").find((each) => each.dataset.key === key);
  return control && (() => control.click());
}

addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (action) {
    event.preventDefault();
    action();
  }
});
addEventListener("click", ({ target }) => {
  if (target.matches("[data-select]")) for (const box of all(".rows input")) box.checked = Boolean(target.dataset.select);
  if (target.matches("[data-clear]")) one("input", target.parentElement).value = "";
  countSelected();
});
addEventListener("input", ({ target }) => target.matches("textarea, .editor *") && target.form.toggleAttribute("data-unsaved", true));
addEventListener("submit", sendIfRunning);
addEventListener("beforeunload", (event) => one(".editor[data-unsaved], :popover-open[data-unsaved]") && event.preventDefault());
// A page that Back brings from the browser's memory may send its forms anew.
addEventListener("pageshow", ({ persisted }) => persisted && all("[name=once]").forEach((input) => (input.value = crypto.randomUUID())));

// A notice belongs to the action that led here, and not to the address.
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}
one("#offline").addEventListener("submit", goOnInNewViewer);
all(".editor").forEach(takeOverTyping);
all("form[data-instant]").forEach(filterAsTyped);
repeat(followVersions, 1000);
if (shown.follows === "time") repeat(refresh, 2000);
else if ("pending" in shown) await refresh();
repeat(followReview, 2000);
