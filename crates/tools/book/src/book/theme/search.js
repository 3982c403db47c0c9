// Finds the sections that hold every word of a query, anywhere in their text.
/* global element, path_to_root, translate */

const MOST_SHOWN = 30;
const CONTEXT_CHARS = 50;

/** Those in the reader's language come first. A match in a heading counts for more than any in the text. */
function search(patterns) {
  const count = (text, pattern) => text.split(pattern).length - 1;
  const hits = [];
  for (const entry of window.searchIndex) {
    const scores = patterns.map((it) => 20 * count(entry.heading, it) + Math.min(count(entry.text, it), 10));
    if (scores.every(Boolean)) hits.push({ entry, score: scores.reduce((sum, score) => sum + score, 0) });
  }
  return hits.sort((a, b) => a.entry.isForeign - b.entry.isForeign || b.score - a.score).map((hit) => hit.entry);
}

/** Chinese is typed without spaces. If a query is nowhere as it stands, its words may still be. */
function waysToRead(query) {
  const typed = query.normalize("NFKC").trim(); // an input method may give full-width letters
  const pieces = [...new Intl.Segmenter("zh", { granularity: "word" }).segment(typed)];
  const words = pieces.filter((piece) => piece.isWordLike).map((piece) => piece.segment);
  const pattern = (word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  const ways = [typed.split(/\s+/), words, words.filter((word) => word.length > 1)];
  return ways.filter((way) => way[0]).map((way) => way.map(pattern));
}

function hitItem({ page, heading, address, text }, pattern) {
  const link = element("a", page === heading ? page : `${page} › ${heading}`);
  link.href = path_to_root + address;
  const found = pattern.exec(text) ?? Object.assign([""], { index: 0 });
  const [start, end] = [found.index, found.index + found[0].length];
  const before = `${start > CONTEXT_CHARS ? "…" : ""}${text.slice(Math.max(0, start - CONTEXT_CHARS), start)}`;
  return element("li", link, element("p", before, found[0] && element("mark", found[0]), `${text.slice(end, end + 2 * CONTEXT_CHARS)}…`));
}

const searchField = Object.assign(element("input"), { type: "search", ariaLabel: translate("Search") });
searchField.placeholder = translate("Search the book");
const searchCount = Object.assign(element("p"), { role: "status" });
const searchHits = element("ol");
const searchBox = element("dialog.search", searchField, searchCount, searchHits);

function showHits() {
  if (!window.searchIndex) return; // it is called again when that has come
  const ways = waysToRead(searchField.value);
  const patterns = ways.find((way) => search(way).length > 0);
  const hits = patterns ? search(patterns) : [];
  searchCount.textContent = ways.length > 0 ? translate("Sections found: {count}", { count: hits.length }) : "";
  searchHits.replaceChildren(...hits.slice(0, MOST_SHOWN).map((hit) => hitItem(hit, patterns[0])));
}

function openSearch() {
  if (!window.searchIndex) {
    document.head.append(Object.assign(element("script"), { src: `${path_to_root}search-index.js`, onload: showHits }));
  }
  searchBox.showModal();
  searchField.select();
}

const searchButton = Object.assign(element("button.icon-button.search", translate("Search")), { onclick: openSearch });
document.querySelector(".left-buttons").append(searchButton);
document.body.append(searchBox);
searchField.addEventListener("input", showHits);
// A click outside it lands on the dialog itself. A hit may be on this very page.
searchBox.addEventListener("click", ({ target }) => (target === searchBox || target.closest("a")) && searchBox.close());
searchBox.addEventListener("keydown", (event) => {
  event.stopPropagation(); // mdBook would turn the page at an arrow key
  if (event.key !== "Enter" || event.isComposing || event.target !== searchField) return;
  event.preventDefault();
  searchHits.querySelector("a")?.click();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  openSearch();
});
