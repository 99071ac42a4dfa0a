// The bar above every page: navigation, the theme, downloads, and what happens when the socket drops.

import { call, request, token } from "./api.js"
import { announce, config, h, toast } from "./dom.js"
import { startTray } from "./tray.js"

let send = null // to the visit on the server, while its socket lives
let page = config.page
let mathematics = page === "label" ? null : true
const theme = document.documentElement.dataset.theme
const links = document.querySelectorAll("nav a")

function address(view) {
  const given = Object.entries({ token, ...view, theme: view.theme ?? (theme === "light" ? theme : "") })
  return `?${new URLSearchParams(given.filter(([, value]) => value !== ""))}`
}

const currentView = () => Object.fromEntries(new URLSearchParams(location.search))

/** Put a view in the address. Another page is a step in the history. */
export function remember(view) {
  history[view.page === page ? "replaceState" : "pushState"](null, "", address(view))
  mark(view.page)
}

/** For settings that the browser keeps by itself, such as the movie's time. */
export function rememberToo(settings) {
  history.replaceState(null, "", address({ ...currentView(), ...settings }))
}

function mark(name) {
  page = name
  for (const link of links) link.ariaCurrent = link.dataset.page === name ? "page" : null
}

/** Plots need it before they are made. Labelling does not, so it starts sooner without. */
function loadMathematics() {
  return (mathematics ??= new Promise((done) => document.head.append(h("script", { src: config.mathematics, onload: done, onerror: done }))))
}

async function go(view) {
  await loadMathematics()
  if (send) send({ go: view })
  else location.search = address(view)
}

export function connect(sender, bokehDocument) {
  send = sender
  bokehDocument.on_event("connection_lost", async () => {
    send = null
    if (page === "label") return // Labelling needs no socket.
    document.getElementById("toasts").append(h(".toast.error", "The connection is lost. This page reloads when it is back."))
    setInterval(() => call("alive").then(() => location.reload(), () => {}), 1500)
  })
}

async function download(link) {
  link.classList.add("busy")
  try {
    const content = await request(`download/${link.dataset.download}`, { patience: 3600e3 })
    const file = h("a", { href: URL.createObjectURL(new Blob([content])), download: link.dataset.name })
    file.click()
    setTimeout(() => URL.revokeObjectURL(file.href), 60000)
  } catch (error) {
    toast(error.message)
  }
  link.classList.remove("busy")
}

for (const link of links) {
  link.href = address({ page: link.dataset.page })
  link.onpointerenter = loadMathematics
  link.onclick = (event) => event.ctrlKey || event.metaKey || (event.preventDefault(), link.blur(), go({ page: link.dataset.page }))
}
document.getElementById("theme").onclick = () => {
  location.search = address({ ...currentView(), theme: theme === "light" ? "" : "light" })
}
window.addEventListener("fee-go", (event) => go(event.detail))
window.addEventListener("popstate", () => (mark(currentView().page ?? config.page), go({ ...currentView(), page })))
window.addEventListener("click", (event) => {
  const link = event.composedPath().find((element) => element.dataset?.download)
  if (link) download(link)
  const cell = event.composedPath()[0].closest?.("[data-pick] td")
  if (cell) send?.({ table: cell.closest("table").dataset.pick, row: cell.parentElement.sectionRowIndex, column: cell.cellIndex })
})
mark(page)
if (!config.blind) startTray(document.getElementById("tray"))
announce("poll")
