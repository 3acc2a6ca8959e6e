// Bring a part of the page up to date in place. A node that stays is never made anew, so the
// browser itself keeps its caret, selection, undo history and scrolling.
"use strict";

const FIELDS = "input:not([type=hidden]), select, textarea";
// These hidden fields say when a form was drawn, and not what it is about.
const PASSING = ["csrf", "digest", "revision", "step"];

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
// The fields whose values are the operator's. The others follow the server.
const edited = new WeakSet();
document.addEventListener("input", (event) => {
  const { type, name, form } = event.target;
  const group = type === "radio" && all("[type=radio]", form ?? document);
  for (const field of group ? group.filter((one) => one.name === name) : [event.target]) edited.add(field);
});

function readField(field) {
  if (field.matches("select")) return [...field.selectedOptions].map((one) => one.value);
  return field.matches("[type=checkbox], [type=radio]") ? field.checked : field.value;
}

function writeField(field, value) {
  if (JSON.stringify(readField(field)) === JSON.stringify(value)) return;
  if (field.matches("select")) for (const one of field.options) one.selected = value.includes(one.value);
  else field[typeof value === "boolean" ? "checked" : "value"] = value;
}

// What an element is known by, wherever it is in its list.
function nameOf(element) {
  const id = element.getAttribute("id");
  if (id || !element.matches("form")) return id;
  const about = all("[type=hidden]", element).filter((one) => !PASSING.includes(one.name));
  return JSON.stringify([element.getAttribute("action"), about.map((one) => [one.name, one.value])]);
}

// A row is known by the ids in it, or else by its forms, so that no text strays to another row.
function marksOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return [];
  if (node.hasAttribute("id")) return [nameOf(node)];
  const named = all("[id]", node);
  return (named.length ? named : node.matches("form") ? [node] : all("form", node)).map(nameOf);
}

function kindOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const choice = node.matches("option, [type=checkbox], [type=radio]") && node.value;
  const traits = ["id", "name", "type"].map((name) => node.getAttribute(name));
  return JSON.stringify([node.nodeName, choice, traits]);
}

// The children that `parent` should have: its own where they match, and otherwise the fresh ones.
function matchChildren(parent, fresh) {
  const spare = new Set([...parent.childNodes].map((node) => [node, kindOf(node), new Set(marksOf(node))]));
  return [...fresh.childNodes].map((next) => {
    const [kind, marks] = [kindOf(next), marksOf(next)];
    for (const entry of spare) {
      const [node, itsKind, itsMarks] = entry;
      if (kind !== itsKind) continue;
      if (marks.length ? !marks.some((mark) => itsMarks.has(mark)) : itsMarks.size) continue;
      spare.delete(entry);
      updateNode(node, next);
      return node;
    }
    return next;
  });
}

// A node that is moved loses the focus, so the others move around the one that has it.
function arrange(parent, children) {
  const wanted = new Set(children);
  for (const node of [...parent.childNodes]) if (!wanted.has(node)) node.remove();
  let place = parent.firstChild;
  for (const node of children) {
    if (node.contains(document.activeElement)) while (place !== node) {
      place = place.nextSibling;
      place.previousSibling.remove();
    }
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

function updateNode(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) return void (node.nodeValue = fresh.nodeValue);
  const isTheirs = node.matches(FIELDS) && (edited.has(node) || node === document.activeElement);
  const value = isTheirs && readField(node);
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    // `style` is the browser's own, for a textarea that was resized.
    if (name === "style" || (name === "open" && node.matches("details"))) continue;
    const next = fresh.getAttribute(name);
    if (next === null) node.removeAttribute(name);
    else if (next !== node.getAttribute(name)) node.setAttribute(name, next);
  }
  if (isTheirs && node.matches("textarea")) return;
  arrange(node, matchChildren(node, fresh));
  if (isTheirs) writeField(node, value);
}

function updateRegion(region, fresh) {
  const focused = document.activeElement;
  const stateful = all(`:is(${FIELDS}, details)[id]`, region);
  updateNode(region, fresh);
  // One whose surroundings were made anew takes the place of its own copy.
  for (const element of stateful) {
    const copy = document.getElementById(element.id);
    if (element.isConnected || !copy || kindOf(copy) !== kindOf(element)) continue;
    copy.replaceWith(element);
    updateNode(element, copy);
  }
  if (focused === document.activeElement) return;
  (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
}
