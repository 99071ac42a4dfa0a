// Decisions and undos on their way to the store. They stay in localStorage until the server has committed them,
// so they survive a dropped link, a reload and a closed lid. Each has its own id, so sending one twice does nothing.

import { call, token } from "./api.js"
import { toast } from "./dom.js"

const PREFIX = `fee-outbox ${token.slice(-12)} `

export const newId = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (n) => n.toString(16).padStart(2, "0")).join("")

export class Outbox {
  /** `changed` is called whenever `waiting` or `trouble` has. */
  constructor(changed) {
    this.changed = changed
    const stored = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX))
    this.waiting = stored.map((key) => JSON.parse(localStorage[key])).sort((a, b) => a.order - b.order)
    this.log = [...this.waiting] // with those that were saved lately, which a snapshot may not show yet
    this.trouble = ""
    this.saves = 0
    this.flush()
  }

  add(operation) {
    const entry = { operation, order: Math.max(Date.now(), (this.log.at(-1)?.order ?? 0) + 1) }
    localStorage.setItem(PREFIX + operation.id, JSON.stringify(entry))
    this.waiting.push(entry)
    this.log.push(entry)
    setTimeout(() => this.flush(), 30) // The next image is painted first.
  }

  /** The operations that a snapshot may lack, if it was asked for when `saves` had this value. */
  since(saves) {
    this.log = this.log.filter((entry) => !(entry.saved <= saves))
    return this.log.map((entry) => entry.operation)
  }

  async flush() {
    if (this.sending) return
    this.sending = true
    for (let most = 200; this.waiting.length; ) {
      const batch = this.waiting.slice(0, most)
      try {
        await call("decisions", { body: { operations: batch.map((entry) => entry.operation) }, patience: 8000 })
        this.#settle(batch)
      } catch (error) {
        if (error.status === 400 && batch.length > 1) most = 1 // Find the one that can never be stored.
        else if (error.status === 400) (toast(`One decision was refused, and is not saved. ${error.message}`), this.#settle(batch))
        else {
          this.trouble = error.message
          this.changed()
          await new Promise((resolve) => setTimeout(resolve, 1000))
        }
      }
    }
    this.sending = false
  }

  #settle(batch) {
    this.saves++
    this.trouble = ""
    for (const entry of this.waiting.splice(0, batch.length)) {
      localStorage.removeItem(PREFIX + entry.operation.id)
      entry.saved = this.saves
    }
    this.changed()
  }
}
