// The cavities' outlines of a movie. They are fetched a stretch at a time, as the movie comes near them.

import { call } from "./api.js"
import { toast } from "./dom.js"

const STRETCH = 200 // frames, as in server/aids.py
const PATIENCE = 120_000 // milliseconds. The server may first have to make the outlines.

export class Outlines {
  #movie
  #life
  #found = null // by item, or null while outlines are off
  #asked = new Set() // the first frame of each stretch

  constructor(movie, life) {
    this.#movie = movie
    this.#life = life
    movie.onFrame = (index) => this.#fetchAround(index)
  }

  /** Forget what has been fetched, and go on with outlines or without. */
  restart(on) {
    this.#found = on ? {} : null
    this.#asked.clear()
    if (!on) this.#movie.setOutlines({})
    this.#fetchAround(this.#movie.playback.frame)
  }

  #fetchAround(index) {
    const { length } = this.#movie.playback.items
    for (const frame of [index, Math.min(index + STRETCH / 2, length - 1)]) {
      const first = frame - (frame % STRETCH)
      if (this.#found && !this.#asked.has(first)) this.#fetch(first)
    }
  }

  async #fetch(first) {
    const found = this.#found
    this.#asked.add(first)
    try {
      const parameters = { ids: this.#movie.playback.items[first] }
      const { outlines } = await call("help/outlines", { parameters, patience: PATIENCE })
      if (found === this.#found) this.#movie.setOutlines(Object.assign(found, outlines))
    } catch (error) {
      if (!this.#life.over) toast(error.message)
    }
  }
}
