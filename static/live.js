// A live panel without page loads. The server renders every state, and this only swaps it in.

function equipPanel(panel) {
  const [RETRY_MS, MARGIN] = [1500, 8];
  // The server gives a sign of life every five seconds.
  const SILENCE_MS = 15_000;
  const form = panel.closest("form");
  const address = form.getAttribute("action");
  const part = (selector, root = panel) => root.querySelector(selector);
  const [unsent, keep] = keptFor(form, panel.id);
  let [busy, leaving] = [false, false];

  // Asks until the server answers. It stores a turn once, however often that is sent.
  async function fetchPanel(body) {
    const offline = part(".offline");
    for (;;) {
      try {
        const request = { method: body ? "POST" : "GET", body, signal: AbortSignal.timeout(SILENCE_MS) };
        const reply = await fetch(body ? `${address}?turn` : address, request);
        if (reply.status < 500 && reply.status !== 429) {
          const page = new DOMParser().parseFromString(await reply.text(), "text/html");
          const samePage = part("[name=position]", page)?.value === form.elements.position.value;
          offline.hidden = true;
          return samePage ? page.getElementById(panel.id) : null;
        }
      } catch {}
      if (offline.hidden) Object.assign(offline, { hidden: false, textContent: panel.dataset.offline });
      await new Promise((go) => setTimeout(go, RETRY_MS));
    }
  }

  // What they are typing is left alone, and so is a phone's keyboard.
  function swapIn(fresh, justSent) {
    const hadFocus = panel.contains(document.activeElement);
    keepingEndInView(() => {
      for (const selector of [".log", ".count"]) part(selector).replaceWith(part(selector, fresh));
      part(".compose").hidden = part(".compose", fresh).hidden;
    }, justSent);
    const send = part(".compose button");
    if (send) send.ariaDisabled = part(".compose button", fresh).ariaDisabled;
    const end = part("[id$=-end]");
    if (hadFocus && !(panel.contains(document.activeElement) && document.activeElement.offsetParent)) {
      end?.focus({ preventScroll: true });
    }
    const said = part(".error") ? [] : [...(end?.querySelectorAll("[data-said]") ?? [])];
    part(".spoken").textContent = said.map((each) => each.innerText).join(" ");
  }

  // The page follows a growing reply, unless they have scrolled away or its start would leave.
  function keepingEndInView(change, justSent = false) {
    const edges = () => [part("[id$=-end]"), part(".count")].map((each) => (each ?? panel).getBoundingClientRect());
    const below = () => Math.max(...edges().map(({ bottom }) => bottom)) - innerHeight;
    const wasInView = below() <= MARGIN && below() > -innerHeight;
    change();
    const distance = Math.min(Math.max(0, below() + MARGIN), edges()[0].top - MARGIN);
    if (justSent || (wasInView && distance > 0)) scrollBy(0, distance);
  }

  // Resolves when the reply has ended, or the connection has.
  function follow(reply) {
    const source = new EventSource(`${address}/replies/${reply}`);
    let [text, timer] = ["", null];
    return new Promise((resolve) => {
      const wait = () => {
        clearTimeout(timer);
        timer = setTimeout(resolve, SILENCE_MS);
      };
      source.onmessage = ({ data }) => {
        wait();
        text += JSON.parse(data);
        const shown = part("[id$=-end] [data-text]");
        if (shown && text.length > shown.textContent.length) keepingEndInView(() => (shown.textContent = text));
      };
      source.addEventListener("end", resolve);
      source.onerror = () => {
        source.close();
        setTimeout(resolve, RETRY_MS);
      };
      wait();
    }).finally(() => source.close());
  }

  async function converse(sent) {
    busy = true;
    keep(sent);
    let fresh = sent ? await fetchPanel(new URLSearchParams(sent)) : panel;
    keep(undefined);
    if (fresh && sent) {
      const box = part("[data-clear]");
      const taken = !part(".error", fresh) && sent.ask.endsWith(" ") && box?.value.startsWith(sent[box.name]);
      if (taken) {
        box.value = box.value.slice(sent[box.name].length);
        box.dispatchEvent(new Event("input", { bubbles: true }));
      }
      swapIn(fresh, !part(".error", fresh));
      part(".error")?.scrollIntoView({ block: "nearest" });
    }
    while (fresh && part(".log").dataset.reply) {
      await follow(part(".log").dataset.reply);
      if ((fresh = await fetchPanel())) swapIn(fresh);
    }
    busy = false;
    // Another tab has moved on.
    if (!fresh && !leaving) location.replace(address);
  }

  function send(button) {
    if (busy) return;
    const controls = [...panel.querySelectorAll(":is(input, textarea, select)[name]")];
    const own = Object.fromEntries(controls.map(({ name, value }) => [name, value]));
    converse({ ...own, ask: button.value, position: form.elements.position.value, reply: "panel" });
  }

  addEventListener("submit", ({ defaultPrevented }) => (leaving ||= !defaultPrevented));
  panel.addEventListener("click", (event) => {
    const button = event.target.closest("button[name=ask]");
    if (!button) return;
    event.preventDefault();
    send(button);
  });
  panel.addEventListener("keydown", (event) => {
    const { key, target, shiftKey, ctrlKey, metaKey, isComposing, keyCode } = event;
    // Safari ends a composition before it reports the Enter that did so.
    if (key !== "Enter" || shiftKey || isComposing || keyCode === 229) return;
    if (!target.matches("textarea, select") || (target.matches("[data-lines]") && !(ctrlKey || metaKey))) return;
    event.preventDefault();
    send(part(".compose button"));
  });
  converse(unsent);
}

document.querySelectorAll("form[data-timed] .live").forEach(equipPanel);
