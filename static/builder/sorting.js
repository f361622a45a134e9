// Reordering a list by dragging a handle, with a mouse or a finger, or by its arrow keys.
"use strict";

const EDGE = 40;

function scroller(node) {
  const scrolls = node.scrollHeight > node.clientHeight && getComputedStyle(node).overflowY === "auto";
  return scrolls ? node : node.parentElement ? scroller(node.parentElement) : document.scrollingElement;
}

// `drop` is given the position of the item above which the dragged one was let go.
function drag(event, drop) {
  const grip = event.currentTarget;
  const item = grip.closest("li");
  const items = [...item.parentElement.children];
  const pane = scroller(item);
  let [y, target, frame] = [event.clientY, null, null];
  const follow = () => {
    const box = pane === document.scrollingElement ? { top: 0, bottom: innerHeight } : pane.getBoundingClientRect();
    pane.scrollTop += y < box.top + EDGE ? -12 : y > Math.min(box.bottom, innerHeight) - EDGE ? 12 : 0;
    target = items.filter((own) => own.getBoundingClientRect().top + own.offsetHeight / 2 < y).length;
    items.forEach((own, position) => own.classList.toggle("drop-above", position === target));
    items.at(-1).classList.toggle("drop-below", target === items.length);
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(follow);
  };
  grip.setPointerCapture(event.pointerId);
  grip.onpointermove = ({ clientY }) => {
    y = clientY;
    if (target === null && Math.abs(y - event.clientY) < 5) return;
    item.classList.add("dragged");
    follow();
  };
  grip.onpointerup = grip.onpointercancel = ({ type }) => {
    cancelAnimationFrame(frame);
    grip.onpointermove = grip.onpointerup = grip.onpointercancel = null;
    for (const own of items) own.classList.remove("dragged", "drop-above", "drop-below");
    const from = items.indexOf(item);
    if (type === "pointerup" && target !== null && target !== from && target !== from + 1) drop(target);
  };
}

// `step` is given -1 or 1.
function handle(key, label, step, drop) {
  const id = `move-${key.replace(/\s/g, "_")}`;
  const onkeydown = (event) => {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    step(by);
    byId(id)?.scrollIntoView({ block: "nearest" });
  };
  const onpointerdown = (event) => event.button === 0 && drag(event, drop);
  const attributes = { id, class: "handle", "aria-label": `Move ${label}`, "aria-describedby": "moving-help", title: byId("moving-help").textContent };
  return element("button", { type: "button", ...attributes, onkeydown, onpointerdown });
}

// Move `count` items from `from`, to stand above the one that is now at `target`.
function moveItems(list, from, count, target) {
  list.splice(target > from ? target - count : target, 0, ...list.splice(from, count));
}
