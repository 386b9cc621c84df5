"use strict";

const filter = document.getElementById("filter");
const links = [...document.querySelectorAll("nav li a")];
const sectionOf = (link) => document.querySelector(link.hash);

function toggleTheme() {
	const root = document.documentElement;
	const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
	root.dataset.theme = (root.dataset.theme || preferred) === "dark" ? "light" : "dark";
}

function applyFilter() {
	const wanted = filter.value.toLowerCase();
	for (const link of links) {
		const section = sectionOf(link);
		section.hidden = !section.textContent.toLowerCase().includes(wanted);
		link.parentElement.hidden = section.hidden;
	}
}

function markCurrent() {
	for (const link of links)
		link.ariaCurrent = link.hash === location.hash ? "true" : null;
}

function step(direction) {
	const sections = [...document.querySelectorAll("section:not([hidden], :empty)")];
	const current = sections.findIndex((section) => `#${section.id}` === location.hash);
	const next = sections[Math.max(current, 0) + direction];
	if (next)
		location.hash = next.id;
}

const keys = new Map([
	["j", () => step(1)],
	["k", () => step(-1)],
	["t", toggleTheme],
	["/", () => filter.focus()],
]);

document.addEventListener("keydown", (event) => {
	if (event.target === filter) {
		if (event.key === "Enter" || event.key === "Escape")
			filter.blur();
	} else if (keys.has(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
		event.preventDefault();
		keys.get(event.key)();
	}
});
document.getElementById("theme").addEventListener("click", toggleTheme);
filter.addEventListener("input", applyFilter);
addEventListener("hashchange", markCurrent);
markCurrent();
