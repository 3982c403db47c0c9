// Files: those that wait to go with the next message, and those in the transcript.
/* global byId, element, button, setText, unmasked, words, addressOf, send, request, attempt, stayAtEnd */
/* exported Uploads, listedFiles */

/** As in file.rs. A browser that is refused in mid-upload reports only a lost connection. */
const MAX_FILE_MB = 20;
const MAX_FILES = 10;
const TRANSFER_MS = 180000;

/** Nothing is uploaded until Send, so a file that is removed again leaves nothing in the workspace. */
class Uploads {
  constructor() {
    /** By chat, its files. */
    this.chosen = new Map();
    byId("attach").onclick = () => byId("picker").click();
    byId("picker").onchange = ({ target }) => {
      this.add(target.files);
      target.value = ""; // or the same file could not be chosen again
    };
    byId("message").onpaste = (event) => {
      // Cells that are copied from Excel come as a picture too, but the text is what is meant.
      const { files, types } = event.clipboardData;
      if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
      event.preventDefault();
      this.add(files);
    };
    const onDrag = (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault(); // or the browser would leave the page, and open the file
      const hasLeft = event.type === "dragleave" && !event.relatedTarget;
      document.body.classList.toggle("dropping", event.type !== "drop" && !hasLeft);
      if (event.type === "drop") this.add(event.dataTransfer.files);
    };
    for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag);
  }

  open(chat) {
    this.chat = chat;
    this.draw();
  }

  of(chat) {
    return this.chosen.get(chat) ?? [];
  }

  add(files) {
    const problems = new Set();
    for (const file of files) {
      const problem = this.whyNot(file);
      if (problem) problems.add(problem);
      else this.chosen.set(this.chat, [...this.of(this.chat), file]);
    }
    setText(byId("problem"), [...problems].join(" "));
    this.draw();
    byId("message").focus();
  }

  whyNot({ name, size }) {
    if (size === 0) return words("{} is empty, or is a folder.", name);
    if (size > MAX_FILE_MB * 1e6) return words("{} is over the limit of {} MB.", name, MAX_FILE_MB);
    if (this.of(this.chat).length === MAX_FILES) return words("A message may have at most {} files.", MAX_FILES);
  }

  remove(chat, files) {
    this.chosen.set(chat, this.of(chat).filter((file) => !files.includes(file)));
    this.draw();
  }

  /** Returns each file's path in the workspace. To upload a file again gives the same path. */
  async upload(files) {
    const paths = [];
    try {
      for (const file of files) {
        setText(byId("uploading"), words("Uploading…"));
        const options = { method: "POST", body: file, patience: TRANSFER_MS };
        paths.push((await request("/uploads", { name: file.name }, options)).path);
      }
    } finally {
      setText(byId("uploading"), "");
    }
    return paths;
  }

  draw() {
    const chip = (file) => {
      const remove = button("button.quiet", "×", () => {
        this.remove(this.chat, [file]);
        byId("message").focus();
      });
      remove.ariaLabel = words("Remove {}", file.name);
      return element("li", element("span.name", unmasked(file.name)), remove);
    };
    byId("chosen").replaceChildren(...this.of(this.chat).map(chip));
  }
}

/** Only the gateway's own address is ever loaded, and it names the file by number. */
function listedFiles(chat, { id, files = [] }) {
  const drawFile = ({ path, is_picture }, number) => {
    const route = `/chats/${chat}/files/${id}/${number}`;
    const name = unmasked(path.split("/").at(-1));
    const save = button("button.file", name, () => attempt("Not downloaded", () => download(route, name)));
    save.ariaLabel = words("Download {}", name);
    return element("li", is_picture && drawPicture(route, name), save);
  };
  return files.length > 0 && element("ul.files", files.map(drawFile));
}

function drawPicture(route, name) {
  const picture = Object.assign(element("img"), { alt: name, src: addressOf(route), onload: stayAtEnd });
  picture.onerror = () => picture.remove(); // the button beside it says why, when it is pressed
  return picture;
}

/** It is fetched first, so that an error is shown here, and is not saved under the file's name. */
async function download(route, name) {
  const response = await send(route, {}, { patience: TRANSFER_MS });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(element("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), TRANSFER_MS);
}
