// Turns text into elements. Nothing on this page is ever parsed as HTML.
/* exported byId, element, button, setText, preview, unmasked */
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

function button(name, label, onclick) {
  return Object.assign(element(name, label), { type: "button", onclick });
}

/** Leaves the same text alone, or a screen reader would say it again. */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Spells out the characters that could make a command look like another, such as by reversing it. */
function unmasked(text) {
  const spell = (sign) => `\\u{${sign.codePointAt(0).toString(16)}}`;
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}\u200b\u2060\ufeff]/gu, spell);
}

const DIFF_LINES = { "+": "added", "-": "removed", "@": "place" };

/** Text exactly as it is. If it `isDiff`, and otherwise from the first `@@` on, it is coloured. */
function preview(text, isDiff = false) {
  const made = element("pre.preview");
  for (const line of unmasked(text.replaceAll("\r\n", "\n")).trimEnd().split("\n")) {
    isDiff ||= line.startsWith("@@ ");
    const kind = (isDiff && DIFF_LINES[line[0]]) || "same";
    made.append(element(`span.${kind}`, `${line}\n`));
  }
  return made;
}
