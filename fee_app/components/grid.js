// Grid mode: label or correct a screenful at once. Only what the person marks herself is saved.

import { FEE, NON_FEE, wordFor } from "./answers.js"
import { call } from "./api.js"
import { dialog, h, menu, toast, toggle } from "./dom.js"
import { draftMarks, labelsSeen } from "./drafts.js"
import { thumbnails } from "./lightbox.js"
import { newId } from "./outbox.js"

const CELLS = 24
const THUMBNAIL_PIXELS = 256
const SOURCES = [
  ["next", "Next in the queue"],
  ["recent", "My recent decisions"],
]

/** Open the grid above the page. `saved` is called after a save. */
export function openGrid(standing, saved) {
  new Grid(standing, saved).fill("next")
}

/** One image of the grid. Its mark is a draft until it is saved, so closing the grid loses nothing. */
class Cell {
  /** The label that trains, in words, while the person asks to see it. */
  hint = ""

  /** `stored` is the person's own answer in this queue, or null. */
  constructor(ticket, stored, figure) {
    this.ticket = ticket
    this.stored = stored
    this.figure = figure
    this.draw()
  }

  get label() {
    return draftMarks.get(this.ticket) ?? this.stored
  }

  get isChanged() {
    return this.label !== this.stored
  }

  get isPainted() {
    return this.figure.classList.contains("painted")
  }

  mark(label) {
    if (!this.isPainted) return
    draftMarks.set(this.ticket, label)
    this.draw()
  }

  switchMark() {
    this.mark(this.label === FEE.label ? NON_FEE.label : FEE.label)
  }

  clear() {
    draftMarks.delete(this.ticket)
    this.draw()
  }

  draw() {
    const kind = this.label ?? "plain"
    this.figure.classList.replace(this.kind ?? "plain", kind)
    this.kind = kind
    const words = wordFor(this.label) || "no mark"
    this.figure.querySelector("figcaption").textContent = this.hint ? `${words} (now ${this.hint})` : words
  }
}

class Grid {
  #cells = []
  // Two quick clicks on one image mean non-FEE, so they both count.
  #gallery = h(".gallery.grid.repeats")

  constructor(standing, saved) {
    this.standing = standing
    this.saved = saved
    this.hints = toggle("Show labels", "Show the labels that train. Seeing them is recorded.", (on) => this.#hint(on))
    const heading = h(
      ".row.heading",
      h("h2", "Grid"),
      menu("Which images", SOURCES, (source) => this.fill(source)),
      h("span.faint.gap", "A click switches between FEE and non-FEE."),
      this.hints,
      h("button", { onclick: () => this.#clear() }, "Clear marks"),
      h("button", { onclick: () => this.#markTheRest() }, "The rest are non-FEE"),
      h("button.primary", { onclick: () => this.#save() }, "Save"),
    )
    this.box = dialog(heading, this.#gallery)
    this.box.addEventListener("close", () => this.#remind())
  }

  fill(source) {
    const { state, about } = this.standing
    const answers = new Map(state.recent.map(({ ticket, label }) => [ticket, label]))
    const isRecent = source === "recent"
    const tickets = isRecent ? [...answers.keys()].slice(-CELLS) : state.waiting.slice(0, CELLS)
    const cards = tickets.map((ticket) => ({ ...about[ticket], id: ticket }))
    const clicked = (card) => this.#cells[cards.indexOf(card)].switchMark()
    const figures = thumbnails(cards, clicked, THUMBNAIL_PIXELS)
    this.#cells = tickets.map(
      (ticket, place) => new Cell(ticket, isRecent ? answers.get(ticket) : null, figures[place]),
    )
    this.hints.set(false)
    this.#gallery.replaceChildren(...figures)
  }

  async #hint(on) {
    const cells = this.#cells
    try {
      const ids = cells.map((cell) => cell.ticket)
      const { labels } = on && ids.length > 0 ? await call("help/labels", { parameters: { ids } }) : { labels: [] }
      for (const [place, cell] of cells.entries()) {
        cell.hint = wordFor(labels[place])
        if (cell.hint) labelsSeen.set(cell.ticket, true)
        cell.draw()
      }
    } catch (error) {
      toast(error.message)
    }
  }

  #clear() {
    for (const cell of this.#cells) cell.clear()
  }

  #markTheRest() {
    for (const cell of this.#cells) {
      if (!cell.label) cell.mark(NON_FEE.label)
    }
  }

  #save() {
    const batch = newId()
    for (const cell of this.#cells.filter((cell) => cell.isChanged)) {
      if (cell.stored && cell.stored !== "later") labelsSeen.set(cell.ticket, true)
      this.standing.decide(cell.ticket, cell.label, batch)
    }
    this.box.close()
    this.saved()
  }

  #remind() {
    const unsaved = this.#cells.filter((cell) => cell.isChanged).length
    if (unsaved === 1) toast("One mark is not saved yet. It waits in the grid.", "note")
    if (unsaved > 1) toast(`${unsaved} marks are not saved yet. They wait in the grid.`, "note")
  }
}
