"use strict";

function setUpTheme() {
  const button = document.getElementById("theme");
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const show = () => button.setAttribute("aria-pressed", isDark());
  button.addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    show();
  });
  system.addEventListener("change", show);
  button.hidden = false;
  show();
}

// What a finding says, without the labels that every finding has.
function wordsOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  return node.hasAttribute("data-label") ? " " : Array.from(node.childNodes, wordsOf).join("");
}

function setUpFilters(form) {
  const cards = Array.from(document.querySelectorAll(".finding"));
  const status = document.getElementById("shown");
  const folded = document.getElementById("folded");
  const isVisible = (card) => !card.hidden && !card.closest("#folded:not([open])");
  const fold = (text) => text.normalize("NFC").toLowerCase();
  const texts = new Map();
  const textOf = (card) => texts.get(card) ?? texts.set(card, fold(wordsOf(card))).get(card);

  function apply() {
    const chosen = new FormData(form);
    const severities = chosen.getAll("severity");
    const category = chosen.get("category");
    const words = fold(chosen.get("words")).split(/\s+/).filter(Boolean);
    for (const card of cards) {
      card.hidden = !(
        (!severities.length || severities.includes(card.dataset.severity)) &&
        (!category || category === card.dataset.category) &&
        (!chosen.has("blocking") || "blocking" in card.dataset) &&
        words.every((word) => textOf(card).includes(word))
      );
    }
    for (const line of document.querySelectorAll(".seen")) {
      line.hidden = !line.querySelector(".finding:not([hidden])");
    }
    if (folded) {
      folded.hidden = !folded.querySelector(".finding:not([hidden])");
      // A search must not seem to miss a finding that is only folded.
      if (words.length && !folded.hidden) folded.open = true;
    }
    document.getElementById("nothing").hidden = cards.some((card) => !card.hidden);
    count();
  }

  function count() {
    const shown = cards.filter(isVisible).length;
    status.textContent = status.dataset.text.replace("{shown}", shown.toLocaleString("en"));
  }

  function clear() {
    form.reset();
    apply();
  }

  // The next or previous finding, from the one in focus.
  function step(by) {
    const visible = cards.filter(isVisible);
    const at = visible.indexOf(document.activeElement.closest(".finding"));
    const card = visible[at < 0 ? 0 : at + by];
    card?.closest(".seen")?.setAttribute("open", "");
    card?.focus({ preventScroll: true });
    card?.scrollIntoView();
  }

  folded?.addEventListener("toggle", count);
  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  document.getElementById("clear").addEventListener("click", () => {
    clear();
    form.elements.words.focus();
  });
  // A link must not lead to a finding that is filtered out or folded.
  document.addEventListener("click", (event) => {
    const target = event.target.closest("a")?.getAttribute("href").slice(1);
    const card = target && document.getElementById(target);
    if (card?.hidden) clear();
    card?.closest(".seen")?.setAttribute("open", "");
    if (card && folded?.contains(card)) folded.open = true;
  });
  const keys = { "/": () => form.elements.words.focus(), j: () => step(1), k: () => step(-1) };
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") return clear();
    const typing = event.target.matches("input[type=search], select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  });
  form.hidden = false;
  apply();
}

setUpTheme();
const filters = document.getElementById("filters");
if (filters) setUpFilters(filters);
