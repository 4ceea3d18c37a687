// Helpers that create the elements which only a live page has.

export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const createButton = (label, onclick) => createElement("button", { type: "button", onclick }, label);
