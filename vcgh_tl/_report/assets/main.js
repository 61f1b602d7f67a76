// Fill in the page and connect its controls.

const data = JSON.parse(document.getElementById("data").textContent);
const box = document.getElementById("query");

function showSearch() {
  const query = box.value.trim();
  const [sentence, tables] = query ? search(query, data) : ["", []];
  document.getElementById("answer").textContent = sentence;
  const containers = tables.map(([name, caption, table]) => {
    const container = element("div", { id: `hit-${name}` });
    showTable(container, caption, withoutBlankColumns(table));
    return container;
  });
  document.getElementById("hits").replaceChildren(...containers);
}

for (const container of document.querySelectorAll("[data-table]")) {
  showTable(container, container.dataset.caption, data.tables[container.dataset.table]);
}
box.form.addEventListener("submit", (event) => {
  event.preventDefault();
  showSearch();
});
box.addEventListener("input", () => box.value || showSearch());
document.addEventListener("click", ({ target }) => {
  if (!target.dataset.query) return;
  box.value = target.dataset.query;
  showSearch();
  document.getElementById("search").scrollIntoView();
});
