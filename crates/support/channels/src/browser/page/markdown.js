// Draws a model's text. The gateway has parsed it, and the `markdown` crate lists the kinds of node.
/* global element, preview, unmasked */
/* exported markdown */

const TAGS = {
  paragraph: "p", quotation: "blockquote", item: "li", rule: "hr",
  break: "br", strong: "strong", emphasis: "em", struck: "s",
};

function markdown(nodes = []) {
  return nodes.map(drawNode);
}

function drawNode(node) {
  switch (node.kind) {
    case "text":
      return node.text;
    case "code":
      return element("code", node.text);
    case "code_block":
      return node.language === "diff" ? preview(node.text, true) : element("pre", node.text.trimEnd());
    case "heading":
      // The page's own title is the only `h1`.
      return element(`h${Math.min(node.level + 1, 6)}`, markdown(node.children));
    case "list":
      return drawList(node);
    case "table":
      return drawTable(node);
    case "link":
      return drawLink(node);
    default:
      return element(TAGS[node.kind] ?? "span", markdown(node.children));
  }
}

function drawList({ start, children }) {
  const list = element(start === null ? "ul" : "ol", markdown(children));
  if (start !== null) list.start = start; // people refer to steps by number
  return list;
}

function drawTable({ alignments, children: rows }) {
  const drawRow = (row, number) => {
    const drawCell = (cell, column) => element(`${number ? "td" : "th"}.${alignments[column]}`, markdown(cell.children));
    return element("tr", row.children.map(drawCell));
  };
  return element("div.table", element("table", rows.map(drawRow)));
}

/** A link's words could lie about where it leads, so the address is shown too. Nothing is fetched. */
function drawLink({ address, children }) {
  const words = element("span", markdown(children));
  // A file of the workspace is listed under the reply.
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) return element("span", words.textContent ? words : address);
  const { href } = new URL(address);
  const link = Object.assign(element("a", unmasked(href)), { href, target: "_blank", rel: "noopener noreferrer" });
  return ["", address].includes(words.textContent) ? link : element("span", words, " (", link, ")");
}
