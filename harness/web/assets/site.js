"use strict";
const root = document.documentElement;
let storage = {};
try {
  storage = localStorage;
} catch {} // where it is blocked, a choice lasts for one page
if (storage.theme) root.dataset.theme = storage.theme;
document.getElementById("theme").onclick = () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  storage.theme = root.dataset.theme = isDark ? "light" : "dark";
};

function search() {
  const box = document.getElementById("search");
  if (!box) return;
  const words = box.value.toLowerCase().split(/\s+/);
  const entries = [...document.querySelectorAll(".entries > li")];
  for (const entry of entries) entry.hidden = !words.every((word) => entry.textContent.toLowerCase().includes(word));
  document.getElementById("found").textContent = `${entries.filter((each) => !each.hidden).length} of ${entries.length}`;
}
document.addEventListener("input", search);

// A live page is swapped for its new self, keeping what the reader has opened, typed and scrolled to.
const SCROLLING = "pre, .scroll";
function swap(fresh) {
  const old = document.querySelector("main"), box = document.getElementById("search");
  const hadFocus = box && document.activeElement === box;
  const scrolls = [...old.querySelectorAll(SCROLLING)].map((each) => [each.scrollLeft, each.scrollTop]);
  const opened = new Map([...old.querySelectorAll("details")].map((each) => [each.id, each.open]));
  for (const each of fresh.querySelectorAll("details")) each.open = opened.get(each.id) ?? each.open;
  if (box) fresh.querySelector("#search")?.replaceWith(box);
  document.querySelector(".top nav").replaceWith(fresh.querySelector(".top nav"));
  old.replaceWith(fresh.querySelector("main"));
  document.querySelectorAll(SCROLLING).forEach((each, index) => each.scrollTo(...(scrolls[index] ?? [0, 0])));
  if (hadFocus) box.focus({ preventScroll: true });
  search();
}

async function follow(seen) {
  const started = Date.now(), badge = document.getElementById("live");
  try {
    if (!document.hidden && getSelection().isCollapsed) {
      const pulse = await (await fetch("pulse")).text();
      const page = pulse === seen ? null : await fetch(location.pathname);
      if (page?.ok) swap(new DOMParser().parseFromString(await page.text(), "text/html"));
      [seen, badge.textContent] = [pulse, "Live"];
    }
  } catch {
    badge.textContent = "Offline";
  }
  // A page that is slow to make is asked for less often, so that watching takes little from the run.
  setTimeout(follow, 1500 + 8 * (Date.now() - started), seen);
}
if (document.getElementById("live")) setTimeout(follow, 1500);
