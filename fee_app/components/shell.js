// The bar above every page: navigation, the theme, downloads, and what happens when the socket drops.

import { call, request, token } from "./api.js"
import { copyLink } from "./asking.js"
import { announce, config, h, notice, toast } from "./dom.js"
import { startTray } from "./tray.js"

const HOUR = 3600e3
const COPIED = "The link is copied. It holds no token, and opens under its reader's own name."
const COPIED_PERSONAL = "The link is copied. Send it to that person alone."
const theme = document.documentElement.dataset.theme
const links = document.querySelectorAll("nav a")

let send = null // to the visit on the server, while its socket lives
const redraws = new MutationObserver(reopenMenu)
let openMenu = null
let page = config.page
let mathematics = page === "label" ? null : Promise.resolve() // Other pages come with it.

/** Returns the address of a page with its settings. Empty settings are left out. */
function address(query) {
  const shade = query.theme ?? (theme === "light" ? theme : "")
  const entries = Object.entries({ ...query, theme: shade })
  return `?${new URLSearchParams(entries.filter(([, value]) => value !== ""))}`
}

function currentQuery() {
  return Object.fromEntries(new URLSearchParams(location.search))
}

/** Put a page and its settings in the address. Another page is a step in the history. */
export function remember(query) {
  if (query.page === page) history.replaceState(null, "", address(query))
  else history.pushState(null, "", address(query))
  markPage(query.page)
}

/** Add settings that the browser keeps by itself, such as the movie's time, to the address. */
export function rememberToo(settings) {
  history.replaceState(null, "", address({ ...currentQuery(), ...settings }))
}

/** Take the socket of a visit. When it drops, the page reloads as soon as the server answers again. */
export function connect(sender, bokehDocument) {
  send = sender
  bokehDocument.on_event("connection_lost", () => {
    send = null
    if (page === "label") return // Labelling needs no socket.
    notice("The connection is lost. This page reloads when it is back.")
    setInterval(reloadIfAlive, 1500)
  })
}

async function reloadIfAlive() {
  const alive = await call("alive").catch(() => null)
  if (alive) location.reload()
}

function markPage(name) {
  if (name !== page) {
    announce("leave")
    scrollTo(0, 0) // A page opens at its answer, however far the last one was scrolled.
  }
  page = name
  for (const link of links) link.ariaCurrent = link.dataset.page === name ? "page" : null
}

/** Load MathJax, which plots need before they are made. Labelling does not, so it starts sooner without. */
function loadMathematics() {
  mathematics ??= new Promise((done) => {
    document.head.append(h("script", { src: config.mathematics, onload: done, onerror: done }))
  })
  return mathematics
}

/** Load a page afresh. The token is in its address only until identity.js has read it. */
function load(query) {
  location.search = address({ ...query, token })
}

async function go(query) {
  await loadMathematics()
  if (send) send({ go: query })
  else load(query)
}

function followLink(event) {
  if (event.ctrlKey || event.metaKey) return // The browser opens a new tab.
  const link = event.currentTarget
  event.preventDefault()
  link.blur()
  go({ page: link.dataset.page })
}

function followHistory() {
  markPage(currentQuery().page ?? config.page)
  go({ ...currentQuery(), page })
}

function switchTheme() {
  load({ ...currentQuery(), theme: theme === "light" ? "" : "light" })
}

async function download(link) {
  if (link.classList.contains("busy")) return
  link.classList.add("busy")
  try {
    const content = await request(`download/${link.dataset.download}`, { patience: HOUR })
    const file = h("a", { href: URL.createObjectURL(new Blob([content])), download: link.dataset.name })
    file.click()
    setTimeout(() => URL.revokeObjectURL(file.href), 60000)
  } catch (error) {
    toast(error.message)
  }
  link.classList.remove("busy")
}

/** Export links, tables and the frame's buttons are plain markup, so their clicks are handled here. */
function clickInMarkup(event) {
  const [target] = event.composedPath()
  if (!target.closest) return
  noteOpenMenu(target.closest("details.pop"))
  const exported = target.closest("[data-download]")
  const leading = target.closest("[data-go]")
  const copied = target.closest("[data-copy-link]")?.dataset.copyLink
  const table = target.closest("[data-table]")
  if (exported) download(exported)
  else if (leading) go(JSON.parse(leading.dataset.go))
  else if (copied === "") copyLink(location.href, COPIED)
  else if (copied) copyLink(copied, COPIED_PERSONAL)
  else if (table) clickInTable(table, target)
}

function clickInTable(table, target) {
  const control = target.closest("[data-sort], [data-first], [data-button]")
  const cell = target.closest("[data-pick] td")
  if (!control && !cell) return
  const clicked = control ? control.dataset : { column: cell.cellIndex }
  send?.({ table: table.dataset.table, clicked: { ...target.closest("tr")?.dataset, ...clicked } })
}

/** Keep one folding menu open at a time. A click outside it, which gives null, closes it. */
function noteOpenMenu(menu) {
  if (openMenu && openMenu !== menu) openMenu.open = false
  openMenu = menu
  redraws.disconnect()
  if (menu) redraws.observe(menu.getRootNode(), { childList: true, subtree: true })
}

/** A card is replaced whenever its result is computed again. Its open menu must not close under the pointer. */
function reopenMenu([change]) {
  if (openMenu.isConnected || !openMenu.open) return
  const successor = change.target.getRootNode().querySelector(`details[class="${openMenu.className}"]`)
  if (!successor) return
  successor.open = true
  openMenu = successor
}

/** Esc closes the topmost thing that is open, and Enter presses what is only markup. Dialogs close by themselves. */
function keyInMarkup(event) {
  if (event.defaultPrevented || document.querySelector("dialog[open]")) return
  const [target] = event.composedPath()
  if (event.key === "Enter" && target.matches("[data-sort], [data-download]")) target.click()
  if (event.key !== "Escape") return
  if (openMenu?.open) noteOpenMenu(null)
  else send?.({ escape: true })
}

for (const link of links) {
  link.href = address({ page: link.dataset.page })
  link.addEventListener("pointerenter", loadMathematics)
  link.addEventListener("click", followLink)
}
document.getElementById("theme").addEventListener("click", switchTheme)
window.addEventListener("fee-go", (event) => go(event.detail))
window.addEventListener("popstate", followHistory)
window.addEventListener("click", clickInMarkup)
window.addEventListener("keydown", keyInMarkup)
markPage(page)
if (config.may.browse) startTray(document.getElementById("tray"))
announce("poll")
