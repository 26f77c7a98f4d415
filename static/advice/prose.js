// Counts the links that are opened, by any button or key. Which ones they are is not kept.

function countClicks(form) {
  let [clicks = 0, keep] = keptFor(form, "clicks");
  const count = ({ target, button }) => {
    if (button < 2 && target.closest(".passage a")) keep(++clicks);
  };
  form.addEventListener("click", count);
  form.addEventListener("auxclick", count);
  form.addEventListener("formdata", ({ formData }) => formData.set("clicks", clicks));
}

document.querySelectorAll("form[data-timed]").forEach(countClicks);
