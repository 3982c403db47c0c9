// Turns text into elements. Nothing on this page is ever parsed as HTML.
/* exported byId, element, setText, markdown, preview, unmasked */
"use strict";

function byId(id) {
  return document.getElementById(id);
}

/** Makes `tag.class`. A string among the children becomes a text node, never markup. */
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

/** Leaves the same text alone, or a screen reader would say it again. */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const FENCE = /^\s*(`{3,})[^`]*$/;
const HEADING = /^#{1,6} +/;
const ITEM = /^([-*]|\d{1,9}\.) +/;

/** A little of Markdown. Links and images stay as they were written, so nothing is fetched. */
function markdown(text) {
  const lines = text.split(/\r?\n/);
  const blocks = [];
  let at = 0;
  const takeWhile = (belongs) => {
    const start = at;
    while (at < lines.length && belongs(lines[at])) at += 1;
    return lines.slice(start, at);
  };
  const isProse = (line) => line.trim() && ![FENCE, HEADING, ITEM].some((it) => it.test(line));
  while (at < lines.length) {
    const line = lines[at];
    if (FENCE.test(line)) {
      const fence = line.match(FENCE)[1];
      at += 1;
      const code = takeWhile((it) => !(FENCE.test(it) && it.trim().startsWith(fence)));
      at += 1;
      blocks.push(element("pre", code.join("\n")));
    } else if (HEADING.test(line)) {
      blocks.push(element("h2", inline(line.replace(HEADING, ""))));
      at += 1;
    } else if (ITEM.test(line)) {
      blocks.push(list(takeWhile((it) => ITEM.test(it) || (it.startsWith(" ") && isProse(it)))));
    } else if (line.trim()) {
      blocks.push(paragraph(takeWhile(isProse)));
    } else {
      at += 1;
    }
  }
  return blocks;
}

/** An indented line stays with the item above it. */
function list(lines) {
  const made = element(/^\d/.test(lines[0]) ? "ol" : "ul");
  for (const line of lines) {
    if (ITEM.test(line)) {
      const item = element("li", inline(line.replace(ITEM, "")));
      if (/^\d/.test(line)) item.value = parseInt(line, 10); // people refer to steps by number
      made.append(item);
    } else {
      made.lastChild.append(element("span", "\n", inline(line.replace(/^ {1,3}/, ""))));
    }
  }
  return made;
}

function paragraph(lines) {
  const isTable = lines.every((line) => line.startsWith("|")) && /^[-|: ]+$/.test(lines[1]);
  if (isTable) return table(lines);
  // Lines that are set out with spaces need letters of one width.
  const inColumns = lines.filter((line) => /\S {2,}\S/.test(line));
  if (inColumns.length > 1) return element("pre.columns", lines.join("\n"));
  return element("p", inline(lines.join("\n")));
}

function table([heading, , ...rows]) {
  const cells = (line) => line.trim().replace(/^\||\|$/g, "").split("|");
  const row = (tag, line) => element("tr", cells(line).map((it) => element(tag, inline(it.trim()))));
  return element("div.table", element("table", row("th", heading), rows.map((it) => row("td", it))));
}

function inline(text) {
  // What the pattern matches comes at the odd places.
  return text.split(/(`[^`\n]+`|\B\*\*[^*\s][^*\n]*\*\*\B)/).map((part, place) => {
    if (place % 2 === 0) return part;
    if (part.startsWith("`")) return element("code", part.slice(1, -1));
    return element("strong", inline(part.slice(2, -2)));
  });
}

/** Spells out the characters that could make a command look like another, such as by reversing it. */
function unmasked(text) {
  const spell = (sign) => `\\u{${sign.codePointAt(0).toString(16)}}`;
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}\u200b\u2060\ufeff]/gu, spell);
}

const DIFF_LINES = { "+": "added", "-": "removed", "@": "place" };

/** Text exactly as it is. From the first `@@` on, it is coloured as a diff. */
function preview(text) {
  const made = element("pre.preview");
  let isDiff = false;
  for (const line of unmasked(text.replaceAll("\r\n", "\n")).trimEnd().split("\n")) {
    isDiff ||= line.startsWith("@@ ");
    const kind = (isDiff && DIFF_LINES[line[0]]) || "same";
    made.append(element(`span.${kind}`, `${line}\n`));
  }
  return made;
}
