// Putting words on the page.
/* global PHRASES */
/* exported element, translate */

/** Makes `tag.class`. A string among the children becomes a text node, never markup. */
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.flat().filter(Boolean));
  return made;
}

/** `english` in the edition's language, with each `{hole}` filled from `values`. */
function translate(english, values = {}) {
  return (PHRASES[english] ?? english).replace(/\{(\w+)\}/g, (_, hole) => values[hole]);
}
