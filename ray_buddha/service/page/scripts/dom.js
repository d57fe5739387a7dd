// Every node is made here, and text only ever becomes a text node.

export const byId = (id) => document.getElementById(id);

export function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(node, { style, ...attributes }, children) {
  // The server's content policy forbids the style attribute, but not this.
  Object.assign(node.style, style);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** Replaces a node's children, and leaves the keyboard on the control with the same id. */
export function redraw(node, children) {
  const focused = node.contains(document.activeElement) && document.activeElement.id;
  node.replaceChildren(...children.filter(Boolean));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

export const percent = (share) => `${100 * share}%`;
