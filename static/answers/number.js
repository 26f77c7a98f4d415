// Shows the slider, and keeps it and the typed number alike. Only the typed number is sent.

function joinSlider(slider) {
  const range = slider.querySelector("input");
  const typed = slider.parentElement.querySelector("[data-number]");
  // With no step, a slider has about a thousand positions.
  const decimals = Math.max(0, Math.ceil(2.5 - Math.log10(range.max - range.min)));
  const follow = () => {
    const number = likeliest(typed.value, range);
    if (slider.classList.toggle("set", !Number.isNaN(number))) range.value = number;
  };
  // The event moves the handle, and updates the draft that a reload restores.
  const write = (text) => {
    typed.value = text;
    typed.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const lead = () => {
    const number = range.step === "any" ? Number(range.valueAsNumber.toFixed(decimals)) : range.value;
    // In some languages 1.125 could be 1125, and the server would ask which.
    write(String(number).replace(/^-?[1-9]\d{0,2}\.\d{3}$/, "$&0"));
  };
  typed.addEventListener("input", follow);
  range.addEventListener("input", lead);
  // A click on the very middle moves nothing, and is an answer too.
  range.addEventListener("click", lead);
  slider.hidden = false;
  follow();

  // The handle jumps to a finger before the browser knows whether that finger means to scroll.
  let touch;
  const settle = () => (touch.scrolls ? write(touch.before) : lead());
  range.addEventListener("pointerdown", ({ isPrimary, screenX, screenY }) => {
    if (isPrimary || !touch) touch = { before: typed.value, screenX, screenY, along: 0 };
  });
  range.addEventListener("pointermove", ({ pointerType, screenX, screenY }) => {
    if (pointerType !== "touch" || !touch) return;
    // A thumb's arc can start sideways, and the browser then takes all of it for a drag.
    touch.along = Math.max(touch.along, Math.abs(screenX - touch.screenX));
    touch.scrolls = Math.abs(screenY - touch.screenY) > Math.max(touch.along, range.offsetHeight / 2);
  });
  range.addEventListener("pointercancel", () => {
    touch.scrolls = true;
    settle();
  });
  range.addEventListener("touchend", settle);
}

// 1,750 is read as the one of 1.75 and 1750 that the slider can take.
function likeliest(text, { min, max, step }) {
  const number = plainNumber(text);
  if (!/^\D*\d{1,3}[.,]\d{3}\s*$/.test(text)) return number;
  const offStep = step >= 1 && !Number.isInteger(number - min);
  const whole = Math.round(number * 1000);
  return (number < min || number > max || offStep) && whole >= min && whole <= max ? whole : number;
}

// Enough to place the handle. What the number is, the server decides.
function plainNumber(text) {
  // Unicode has each script's digits in a run from 0 to 9.
  const valueOf = (code) => (/\p{Nd}/u.test(String.fromCodePoint(code - 1)) ? valueOf(code - 1) + 1 : 0);
  const plain = text
    .normalize("NFKC")
    .replace(/\p{Nd}/gu, (digit) => valueOf(digit.codePointAt(0)) % 10)
    .replace(/[,\u066b]/, ".")
    .replace("\u2212", "-");
  return plain.trim() ? Number(plain) : NaN;
}

document.querySelectorAll(".slider").forEach(joinSlider);
