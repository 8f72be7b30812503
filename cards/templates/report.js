const PAGE = 12;

for (const browser of document.querySelectorAll(".browser")) {
  const more = browser.querySelector("button");
  if (!more) continue;
  const selects = [...browser.querySelectorAll("select")];
  const cases = [...browser.querySelectorAll(".case")].map((node) => ({ node, facets: JSON.parse(node.dataset.facets) }));
  let limit = PAGE;
  const show = () => {
    let matches = 0;
    for (const { node, facets } of cases) {
      const fits = selects.every(({ name, value }) => !value || facets[name].includes(value));
      node.hidden = !fits || ++matches > limit;
    }
    more.hidden = matches <= limit;
    browser.querySelector("output").textContent = `Showing ${Math.min(limit, matches)} of ${matches}`;
  };
  browser.addEventListener("change", () => { limit = PAGE; show(); });
  more.addEventListener("click", () => { limit += 4 * PAGE; show(); });
  show();
}

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
