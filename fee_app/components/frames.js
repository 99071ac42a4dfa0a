// Frames from the server, kept up to a number of bytes. server/frames.py describes the reply.

import { request } from "./api.js"

let slow = false // Compression pays only on a slow link.

export async function fetchFrames(ids, look = {}) {
  const began = performance.now()
  const buffer = await request("frames", { parameters: { ids: ids.join(","), ...look, compress: slow ? 1 : "" } })
  const elapsed = performance.now() - began
  slow ||= elapsed > 150 && elapsed > 40 * ids.length
  const length = new DataView(buffer).getUint32(0, true)
  let at = 4 + length
  const take = (Type, count) => new Type(buffer.slice(at, (at += count)))
  return JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length))).map((entry) => ({
    ...entry,
    decades: look.decades ?? 3,
    levels: entry.shape && take(Uint8Array, entry.shape[0] * entry.shape[1]),
    stokes: entry.grid && take(Int8Array, 2 * entry.grid[0] * entry.grid[1]),
  }))
}

export class FrameStore {
  /** `arrived` is called after each batch. At most `lanes` requests run at once, each of up to `batch` frames. */
  constructor({ look = {}, limit = 200e6, batch = 16, lanes = 2, arrived = () => {} }) {
    Object.assign(this, { look, limit, batch, lanes, arrived })
    Object.assign(this, { held: new Map(), coming: new Set(), wanted: [], bytes: 0, running: 0, rest: 0 })
  }

  get(id) {
    return this.held.get(id)
  }

  /** Say what is needed, the most urgent first. It replaces the last wish, so nothing piles up. */
  want(ids) {
    this.wanted = ids
    this.#next()
  }

  #next() {
    if (performance.now() < this.rest) return
    for (;;) {
      const missing = this.wanted.filter((id) => !this.held.has(id) && !this.coming.has(id))
      const urgent = missing[0] === this.wanted[0] // It goes alone, and in a lane of its own.
      if (!missing.length || this.running >= this.lanes + urgent) return
      this.#load(missing.slice(0, urgent ? 1 : this.batch))
    }
  }

  async #load(ids) {
    this.running++
    ids.forEach((id) => this.coming.add(id))
    try {
      const frames = await fetchFrames(ids, this.look)
      frames.forEach((frame, index) => this.#keep(ids[index], frame))
    } catch {
      this.rest = performance.now() + 500
      setTimeout(() => this.#next(), 600)
    }
    ids.forEach((id) => this.coming.delete(id))
    this.running--
    this.arrived()
    this.#next()
  }

  #keep(id, frame) {
    this.held.set(id, frame)
    this.bytes += cost(frame)
    if (this.bytes <= this.limit) return
    const wanted = new Set(this.wanted)
    for (const [old, dropped] of this.held) {
      if (this.bytes <= 0.9 * this.limit) break
      if (!wanted.has(old) && this.held.delete(old)) this.bytes -= cost(dropped)
    }
  }
}

const cost = (frame) => (frame.levels?.length ?? 0) + 2000
