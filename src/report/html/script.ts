import { LIST_SCRIPT } from "./list-script.ts";

/**
 * Filters, paging, the theme and keys. A page reads without it. It belongs in the head: ten thousand runs are then
 * hidden before the browser would lay them out.
 */
export const SCRIPT = `
"use strict";
const root = document.documentElement;
const byId = (id) => document.getElementById(id);
root.classList.add("scripted");

function setUpTheme(button) {
  const show = (isDark) => button.setAttribute("aria-pressed", String(isDark));
  show(matchMedia("(prefers-color-scheme: dark)").matches);
  button.addEventListener("click", () => {
    const isDark = button.getAttribute("aria-pressed") !== "true";
    root.dataset.theme = isDark ? "dark" : "light";
    show(isDark);
  });
}
${LIST_SCRIPT}
// The grid is one stop for Tab, and the arrows move inside it.
function setUpGrid(grid) {
  const rows = [...grid.children].map((row) => [...row.querySelectorAll("a")]).filter((row) => row.length > 0);
  for (const [index, cell] of rows.flat().entries()) cell.tabIndex = index === 0 ? 0 : -1;
  grid.addEventListener("focusin", ({ target }) => {
    for (const cell of grid.querySelectorAll("a[tabindex='0']")) cell.tabIndex = -1;
    target.tabIndex = 0;
  });
  grid.addEventListener("keydown", (event) => {
    const moves = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0], Home: [0, -Infinity], End: [0, Infinity] };
    const at = rows.findIndex((row) => row.includes(event.target));
    if (at < 0 || event.altKey || event.metaKey || !(event.key in moves)) return;
    event.preventDefault();
    const [down, across] = moves[event.key];
    const row = rows[at + down] ?? rows[at];
    row[Math.max(0, Math.min(row.length - 1, rows[at].indexOf(event.target) + across))].focus();
  });
}

addEventListener("DOMContentLoaded", () => {
  if (byId("theme")) setUpTheme(byId("theme"));
  if (byId("list")) setUpList(byId("list"));
  if (byId("grid")) setUpGrid(byId("grid"));
});
`;
