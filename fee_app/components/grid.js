// Grid mode: label or correct a screenful at once.

import { wordFor } from "./answers.js"
import { call } from "./api.js"
import { dialog, h, menu, toast } from "./dom.js"
import { thumbnails } from "./lightbox.js"

const CELLS = 24

export function openGrid(desk, saved) {
  const grid = h(".gallery.grid")
  let cards = []
  let figures = []

  function mark(index, label) {
    if (!figures[index].classList.contains("painted")) return
    figures[index].classList.replace(cards[index].kind || "plain", label)
    figures[index].lastChild.textContent = wordFor((cards[index].kind = label))
  }

  async function fill(which) {
    if (which === "recent") {
      const latest = new Map(desk.state.recent.map(({ ticket, label }) => [ticket, label]))
      cards = [...latest].slice(-CELLS).map(([id, label]) => ({ id, kind: label, stored: label }))
    } else {
      const ids = desk.state.waiting.slice(0, CELLS)
      const known = ids.length ? await call("help/labels", { parameters: { ids } }).catch((error) => toast(error.message)) : null
      cards = ids.map((id, index) => ({ id, kind: known?.labels[index][0] }))
    }
    cards.forEach((card) => Object.assign(card, desk.about[card.id], { badge: wordFor(card.kind) || "no label" }))
    figures = thumbnails(cards, (card) => mark(cards.indexOf(card), card.kind === "fee" ? "non-fee" : "fee"), 256)
    grid.replaceChildren(...figures)
  }

  function save() {
    const changed = cards.filter((card, index) => card.kind && card.kind !== card.stored && figures[index].matches(".painted"))
    changed.forEach((card) => desk.decide(card.id, card.kind))
    box.close()
    saved()
  }

  const box = dialog(
    h(
      ".row.heading",
      h("h2", "Grid"),
      menu("Which images", [["next", "Next in the queue"], ["recent", "My recent decisions"]], fill),
      h("span.faint.gap", "A click switches between FEE and non-FEE. Saving makes every label shown yours."),
      h("button", { onclick: () => cards.forEach((card, index) => card.kind || mark(index, "non-fee")) }, "The rest are non-FEE"),
      h("button.primary", { onclick: save }, "Save"),
    ),
    grid,
  )
  fill("next")
}
