// Copy buttons, and the marks of a review. Every page can be read without this script.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
let fading;

function announce(text) {
  const status = document.getElementById("status");
  status.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => { status.textContent = ""; }, 2000 + 80 * text.length);
}

// Marks belong to a dataset, not to a version, as a row keeps its id from one version to the next.
const key = `rlprep marks of ${document.body.dataset.name}`;

function readMarks() {
  try {
    return new Map(JSON.parse(localStorage.getItem(key)));
  } catch {
    return new Map();
  }
}

function changeMarks(change, message) {
  const marks = readMarks();
  change(marks);
  try {
    localStorage.setItem(key, JSON.stringify([...marks]));
    announce(message);
  } catch {
    announce("The mark was not kept. Allow this site to store data in your browser.");
  }
  showMarks();
}

const describe = (mark) => (mark.answer === null ? "Banned" : `Answer fixed to ${mark.answer}`);

function showMarks() {
  const marks = readMarks();
  for (const count of all("[data-count]")) count.textContent = marks.size || "";
  for (const button of all("#download, #clear")) button.disabled = !marks.size;
  for (const form of all("form.mark")) {
    const mark = marks.get(form.dataset.id);
    form.hidden = false;
    form.classList.toggle("marked", Boolean(mark));
    form.querySelector("output").textContent = mark ? describe(mark) : "";
    if (mark) form.elements.note.value = mark.note;
  }
  document.getElementById("marks")?.replaceChildren(...[...marks].map(listed));
}

function listed([id, mark]) {
  const item = document.getElementById("mark").content.cloneNode(true);
  Object.assign(item.querySelector("a"), { href: mark.url, textContent: mark.label });
  item.querySelector(".question").textContent = mark.question;
  item.querySelector("output").textContent = describe(mark) + (mark.note && ` (${mark.note})`);
  item.querySelector("button").addEventListener("click", () => {
    changeMarks((marks) => marks.delete(id), `Removed the mark of ${mark.label}.`);
    document.getElementById("main").focus();
  });
  return item;
}

function markRow(event) {
  event.preventDefault();
  const form = event.target;
  const { id, url, label, question } = form.dataset;
  const action = event.submitter.value;
  if (action === "undo") {
    changeMarks((marks) => marks.delete(id), `Removed the mark of ${label}.`);
    form.querySelector("[value=ban]").focus();
    return;
  }
  const answer = action === "fix" ? form.elements.answer.value.trim() : null;
  const mark = { answer, note: form.elements.note.value.trim(), url, label, question };
  changeMarks((marks) => marks.set(id, mark), `Marked ${label}.`);
  form.querySelector("details").open = false;
  form.querySelector("[value=undo]").focus();
}

async function download() {
  const edits = [...readMarks()].map(([row_id, { answer, note }]) => ({
    row_id, action: answer === null ? "ban" : "fix", answer, note,
  }));
  try {
    const headers = { "Content-Type": "application/json" };
    // A page's URL may hold a password, which `fetch` refuses. The origin never does.
    const url = `${location.origin}/~/edits.csv`;
    const reply = await fetch(url, { method: "POST", headers, body: JSON.stringify(edits) });
    if (!reply.ok) {
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      return announce(page.getElementById("cause")?.textContent ?? reply.statusText);
    }
    const href = URL.createObjectURL(await reply.blob());
    Object.assign(document.createElement("a"), { href, download: "edits.csv" }).click();
  } catch {
    announce("The server did not answer. Your marks are kept: start it, and try again.");
  }
}

async function copy(event) {
  const text = document.getElementById(event.target.dataset.copy);
  try {
    await navigator.clipboard.writeText(text.textContent);
  } catch {
    // Only loopback and HTTPS have that interface.
    getSelection().selectAllChildren(text);
    if (!document.execCommand("copy")) return announce("Selected. Copy it with your keyboard.");
  }
  event.target.textContent = "Copied";
  announce("Copied the overrides.");
}

for (const form of all("form.mark")) form.addEventListener("submit", markRow);
for (const button of all("[data-copy]")) button.addEventListener("click", copy);
document.getElementById("download")?.addEventListener("click", download);
document.getElementById("clear")?.addEventListener("click", () => {
  if (confirm("Remove every mark?")) changeMarks((marks) => marks.clear(), "Removed every mark.");
});
addEventListener("storage", showMarks); // Another tab changed the marks.
addEventListener("pageshow", showMarks);
showMarks();
