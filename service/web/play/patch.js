// Redraws by changing only what differs. A button under a finger, the focus and a running
// animation all outlast another player's move.

/**
 * What two nodes must share for the old one to be kept. It then keeps its listeners too, so they
 * may depend on nothing else.
 * @param {Node} node
 */
function identity(node) {
  if (!(node instanceof HTMLElement)) return node.nodeName;
  const { key, card, seat } = node.dataset;
  return [node.nodeName, key, card, seat, node.matches(".back, .slot") && node.className].join();
}

/**
 * @param {Element} element
 * @param {Element} model
 */
function copyAttributes(element, model) {
  for (const name of element.getAttributeNames()) {
    if (!model.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

/**
 * Makes an element's children equal to these nodes.
 * @param {Element} parent
 * @param {Node[]} models
 */
export function patch(parent, models) {
  models.forEach((model, index) => {
    const node = parent.childNodes[index];
    if (!node) parent.append(model);
    else if (node.isEqualNode(model)) return;
    else if (
      node instanceof Element &&
      model instanceof Element &&
      identity(node) === identity(model)
    ) {
      copyAttributes(node, model);
      patch(node, [...model.childNodes]);
    } else node.replaceWith(model);
  });
  while (parent.childNodes.length > models.length) parent.lastChild?.remove();
}
