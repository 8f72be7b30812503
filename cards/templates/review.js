document.addEventListener("keydown", (event) => {
  const press = (id) => document.getElementById(id)?.click();
  const typing = event.target.matches("textarea, input[type=text]");
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (event.repeat) return;
  if (event.key === "Escape" || (event.key === "Enter" && (modified || event.target.closest("#name")))) {
    // Later, so that the field itself still gets the key.
    setTimeout(() => event.target.blur());
    if (modified) {
      event.preventDefault();
      press("accept");
    }
  }
  if (typing || modified) return;
  const key = event.key.toLowerCase();
  const level = /^\d$/.test(key) && document.querySelector(`#score input[value="${key}"]`);
  if (level) {
    level.click();
  } else if (key === "e") {
    event.preventDefault();
    [...document.querySelectorAll(".field textarea")].find((field) => field.offsetParent)?.focus();
  } else {
    press({ a: "accept", r: "reject", s: "skip", b: "back" }[key]);
  }
}, true);
