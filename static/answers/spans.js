// Marks runs of words, and makes the text one tab stop. Without it, each word is a tick box.

function markWords(field) {
  const text = field.querySelector(".markable");
  const [none, count] = [".tally input", "[data-count]"].map((part) => field.querySelector(part));
  const boxes = [...text.querySelectorAll("input")];
  // Markdown's signs can cut a word into parts, and notes are shown out of their source's order.
  const places = new Map(boxes.map((box, place) => [box.parentElement.dataset.word, place]));
  const placeOf = (element) => places.get(element?.closest(".markable [data-word]")?.dataset.word);
  const furtherParts = [...text.querySelectorAll("span[data-word]")];

  const marks = () => boxes.map((box) => box.checked);
  function show() {
    for (const part of furtherParts) part.classList.toggle("on", boxes[placeOf(part)].checked);
    const marked = marks().filter(Boolean).length;
    if (marked) none.checked = false;
    const tally = count.dataset.count.replace("{}", marked);
    const over = marked > count.dataset.most;
    count.textContent = over ? `${tally} · ${count.dataset.over}` : tally;
    count.classList.toggle("over", over);
  }
  const changed = () => text.dispatchEvent(new Event("input", { bubbles: true }));

  let current = 0;
  function moveTo(place) {
    const left = boxes[current];
    boxes[(current = place)].tabIndex = 0;
    boxes[place].focus({ preventScroll: true });
    if (left !== boxes[place]) left.tabIndex = -1;
  }

  // A run gives its words the state of its first, and gives back those that it shrinks from.
  let run = null;
  let moved = false; // By a key without Shift, after which a new run starts.
  const startRun = (from, marked) => (run = { from, marked, before: marks() });
  function extendRun(to) {
    const [first, last] = [Math.min(run.from, to), Math.max(run.from, to)];
    boxes.forEach((box, place) => {
      const marked = first <= place && place <= last ? run.marked : run.before[place];
      if (box.checked !== marked) box.checked = marked;
    });
    moved = false;
    moveTo(to);
    show();
  }

  let drag = null;
  const wordAt = ({ clientX, clientY }) => placeOf(document.elementFromPoint(clientX, clientY));
  text.addEventListener("pointerdown", (event) => {
    drag = event.isPrimary && !event.button ? { from: wordAt(event), x: event.clientX, y: event.clientY } : null;
  });
  addEventListener("pointermove", (event) => {
    if (!drag || !event.buttons) return;
    // A finger that sets off up or down is about to scroll.
    const [across, down] = [Math.abs(event.clientX - drag.x), Math.abs(event.clientY - drag.y)];
    if (!drag.began && event.pointerType === "touch" && across < Math.max(down, 12)) return;
    const place = wordAt(event);
    drag.from ??= place;
    if (place === undefined || (!drag.began && place === drag.from)) return;
    if (!drag.began) startRun(drag.from, !boxes[drag.from].checked);
    drag.began = true;
    extendRun(place);
  });
  addEventListener("pointerup", () => {
    const ended = drag;
    if (ended?.began) changed();
    // The click that may follow is part of the drag.
    setTimeout(() => drag === ended && (drag = null));
  });
  addEventListener("pointercancel", () => {
    if (drag?.began) {
      boxes.forEach((box, place) => (box.checked = run.before[place]));
      show();
    }
    drag = null;
  });
  // Someone who has zoomed in needs to slide sideways to read.
  visualViewport.addEventListener("resize", () => text.classList.toggle("zoomed", visualViewport.scale > 1.05));

  text.addEventListener("click", (event) => {
    const place = placeOf(event.target);
    if (place === undefined) return;
    const ticked = event.target === boxes[place];
    if (!ticked) event.preventDefault();
    if (drag?.began) return;
    if (!(event.shiftKey && run)) startRun(place, ticked === boxes[place].checked);
    extendRun(place);
    changed();
  });

  function lineAway(step) {
    const box = (place) => boxes[place].parentElement.getClientRects()[0];
    const middle = ({ left, right }) => (left + right) / 2;
    const beyond = (one, other) => step * (one.top + one.bottom - other.top - other.bottom) > other.height;
    const here = box(current);
    let best;
    for (let place = current + step; boxes[place]; place += step) {
      const there = box(place);
      if (!there || !beyond(there, here)) continue;
      if (best && beyond(there, best.there)) break;
      const away = Math.abs(middle(there) - middle(here));
      if (!best || away < best.away) best = { place, there, away };
    }
    return best?.place;
  }

  text.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || placeOf(event.target) === undefined) return;
    const forward = getComputedStyle(event.target).direction === "rtl" ? -1 : 1;
    const move = {
      ArrowRight: () => current + forward,
      ArrowLeft: () => current - forward,
      ArrowDown: () => lineAway(1),
      ArrowUp: () => lineAway(-1),
      Home: () => 0,
      End: () => boxes.length - 1,
    }[event.key];
    // Enter would send the form.
    if (!move && event.key !== "Enter") return;
    event.preventDefault();
    if (!move) return boxes[current].click();
    const place = move();
    if (!boxes[place]) return;
    if (event.shiftKey) {
      if (!run || moved) startRun(current, true);
      extendRun(place);
      changed();
    } else {
      moved = true;
      moveTo(place);
    }
    boxes[place].scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  // A screen reader can go straight to a marked word.
  text.addEventListener("focusin", ({ target }) => {
    if (boxes.includes(target) && target !== boxes[current]) moveTo(boxes.indexOf(target));
  });

  // A slip on this box must not cost the marks.
  let cleared = [];
  none.addEventListener("input", () => {
    if (none.checked) cleared = marks();
    boxes.forEach((box, place) => (box.checked = !none.checked && Boolean(cleared[place])));
    if (!none.checked) cleared = [];
    run = null;
    show();
  });

  for (const stop of [...boxes, ...text.querySelectorAll("[tabindex]:has(input)")]) stop.tabIndex = -1;
  boxes[0].tabIndex = 0;
  show();
}

document.querySelectorAll("form[data-timed] .spans").forEach(markWords);
