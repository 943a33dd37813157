/**
 * Narrows, pages, prints and downloads a report's list of runs. The address is the only state: a control writes to it,
 * and the controls and the list are then set from it. `#item-3` opens one run among those of its task.
 */
export const LIST_SCRIPT = `
function setUpList(list) {
  const PAGE = 25;
  const MOST_OTHERS_PRINTED = 200;
  const controls = [...byId("filters").querySelectorAll("[name]")];
  const search = controls.at(-1);
  const selects = controls.slice(0, -1);
  const runs = [...list.children].map((element) => ({
    element,
    tags: element.dataset.tags.split(" "),
    isFinding: element.hasAttribute("data-repairs"),
  }));
  const count = (number) => number.toLocaleString("en");
  const plural = (number, noun) => count(number) + " " + noun + (number === 1 ? "" : "s");
  const marked = { shown: [], printed: [] };
  let limit = PAGE;
  let matching = [];
  let isTyping = false;

  function followAddress() {
    const target = byId(location.hash.slice(1));
    const wanted = runs.find(({ element }) => element.contains(target));
    const query = new URLSearchParams(location.hash.slice(1));
    const task = wanted && [...selects.find(({ name }) => name === "task").options].find(({ dataset }) => wanted.tags.includes(dataset.tag));
    if (task) query.set("task", task.value);
    for (const select of selects) choose(select, query.get(select.name) ?? "");
    search.value = query.get("search") ?? "";
    limit = PAGE;
    matching = matchingRuns();
    draw(wanted);
    if (!wanted) return;
    wanted.element.open = true;
    wanted.element.firstElementChild.focus({ preventScroll: true });
    target.scrollIntoView();
  }

  function choose(select, value) {
    select.value = value;
    // A value that no run has is still shown, so that the empty list has its reason.
    if (select.selectedIndex < 0) select.add(new Option(value + " (0)", value, false, true));
    select.parentElement.classList.toggle("set", value !== "");
  }

  function matchingRuns() {
    const tags = selects.filter(({ value }) => value).map((select) => select.selectedOptions[0].dataset.tag);
    const terms = search.value.toLowerCase().split(" ").filter(Boolean);
    return runs.filter((run) =>
      tags.every((tag) => run.tags.includes(tag)) &&
      terms.every((term) => (run.text ??= run.element.textContent.toLowerCase()).includes(term)));
  }

  function draw(wanted) {
    mark("shown", matching.filter((run, index) => index < limit || run === wanted));
    const shown = count(marked.shown.length) + " of " + count(matching.length) + " shown";
    byId("shown").textContent = matching.length === 0 ? "No run matches" : shown;
    byId("more").hidden = marked.shown.length === matching.length;
    byId("clear").hidden = controls.every(({ value }) => value === "");
    byId("download").hidden = !matching.some(({ isFinding }) => isFinding);
    preparePrint();
  }

  function preparePrint() {
    const findings = matching.filter(({ isFinding }) => isFinding);
    const others = matching.filter(({ isFinding }) => !isFinding);
    mark("printed", [...findings, ...others.slice(0, MOST_OTHERS_PRINTED)]);
    const chosen = controls.filter(({ value }) => value).map(({ parentElement, value }) => parentElement.firstChild.data.trim() + ": " + value);
    byId("printed").textContent = [
      chosen.length > 0 && "Filtered by " + chosen.join("; ") + ".",
      plural(matching.length, "run") + ", " + count(findings.length) + " with a finding.",
      others.length > MOST_OTHERS_PRINTED && "Of the others, the first " + MOST_OTHERS_PRINTED + " are listed.",
    ].filter(Boolean).join(" ");
  }

  function mark(name, chosen) {
    for (const { element } of marked[name]) element.classList.remove(name);
    for (const { element } of chosen) element.classList.add(name);
    marked[name] = chosen;
  }

  function go(hash, how = "pushState") {
    if (hash !== location.hash) history[how](null, "", hash || location.pathname + location.search);
    followAddress();
  }

  byId("filters").addEventListener("input", ({ target }) => {
    const query = String(new URLSearchParams(controls.filter(({ value }) => value).map(({ name, value }) => [name, value])));
    // A word that is typed is one step for Back, and not one for each letter.
    go(query && "#" + query, isTyping && target === search ? "replaceState" : "pushState");
    isTyping = target === search;
  });
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const target = byId(link.hash.slice(1));
    if (target && !list.contains(target)) return;
    event.preventDefault();
    isTyping = false;
    go(link.hash);
    if (!target) byId("runs").scrollIntoView();
  });
  addEventListener("popstate", () => {
    isTyping = false;
    followAddress();
  });
  byId("more").addEventListener("click", () => {
    const first = matching[limit];
    limit += 4 * PAGE;
    draw();
    first.element.firstElementChild.focus();
  });
  byId("download").addEventListener("click", ({ target: { dataset } }) => {
    const lines = matching.filter(({ isFinding }) => isFinding).map(({ element }) => JSON.parse(element.dataset.repairs));
    // Excel reads a file as UTF-8 only after a byte order mark.
    const file = new Blob(["\\ufeff", dataset.header, "\\r\\n", lines.join("")], { type: "text/csv" });
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: dataset.file }).click();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    search.focus();
  });
  // To print a link to a filter, Chromium searches the whole page for an anchor of that name. With many that takes minutes.
  const links = [...document.querySelectorAll("a[href^='#'][href*='=']")].map((link) => ({ link, hash: link.hash }));
  addEventListener("beforeprint", () => links.forEach(({ link }) => link.removeAttribute("href")));
  addEventListener("afterprint", () => links.forEach(({ link, hash }) => link.setAttribute("href", hash)));
  followAddress();
  if (location.hash.includes("=")) byId("runs").scrollIntoView();
}
`;
