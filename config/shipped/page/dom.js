// Builds elements and keeps the page in step with them. A string only ever becomes a text node.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null>} Attributes */

/**
 * @param {Element} element
 * @param {Attributes} attributes Those that are null are left out.
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: (Child | Child[])[]) => Element} */
export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

/** @type {typeof html} */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Each level has a shape of its own, so that none rests on colour. */
const shapes = {
  ok: "M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13M5.2 8.2l2 2l3.6-4",
  notice: "M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13M6.4 5.7v4.6M9.6 5.7v4.6",
  warning: "M8 2L14.7 13.8H1.3zM8 6.5v3.2M8 11.7v.1",
  critical: "M5.3 1.5h5.4l3.8 3.8v5.4l-3.8 3.8H5.3l-3.8-3.8V5.3zM8 4.8v3.9M8 11v.1",
};

/** @param {Level} level */
export const icon = (level) =>
  svg(
    "svg",
    { class: `icon ${level}`, viewBox: "0 0 16 16", role: "img", "aria-label": level },
    svg("path", { d: shapes[level] }),
  );

/** @type {(text: string, level?: Level | "plain") => Element} */
export const tag = (text, level = "plain") => html("span", { class: `tag ${level}` }, text);

/**
 * Nodes are matched by `data-key`, or else by their order among those of their sort.
 * @param {Node[]} nodes
 */
function byIdentity(nodes) {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return new Map(
    nodes.map((node) => {
      const sort = `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;
      seen.set(sort, (seen.get(sort) ?? 0) + 1);
      return [`${seen.get(sort)} ${sort}`, node];
    }),
  );
}

/** @type {(live: Node, wanted: Node) => void} */
function update(live, wanted) {
  if (live.isEqualNode(wanted)) return;
  if (!(live instanceof Element && wanted instanceof Element)) {
    live.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of live.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) live.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (live.getAttribute(name) !== value) live.setAttribute(name, value);
  }
  show(live, [...wanted.childNodes]);
}

/**
 * Gives `parent` these children, touching only what differs, so that scroll positions, the
 * selection and the focus all stay.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function show(parent, children) {
  const live = byIdentity([...parent.childNodes]);
  const wanted = byIdentity(
    children.flatMap((child) => (child ? [child instanceof Node ? child : new Text(child)] : [])),
  );
  for (const [identity, node] of live) {
    if (!wanted.has(identity)) parent.removeChild(node);
  }
  /** @type {Node | null} */
  let next = parent.firstChild;
  for (const [identity, node] of wanted) {
    const kept = live.get(identity);
    if (kept) update(kept, node);
    if (kept && kept === next) next = next.nextSibling;
    else parent.insertBefore(kept ?? node, next);
  }
}
