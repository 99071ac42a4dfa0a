// The Q-U plane, with a trail that ends at the frame on screen. Q is to the right and U is up.

import { h } from "./dom.js"

const SIDE = 320
const TRAIL = 40 // frames

export class Loops {
  constructor({ q, u, times }, holes) {
    Object.assign(this, { q, u, times, holes })
    this.element = h("canvas.loops", { width: SIDE, height: SIDE, "data-testid": "loops" })
    const sizes = q.map((value, index) => Math.hypot(value, u[index])).filter((size) => size > 0).sort((a, b) => a - b)
    this.reach = 1.15 * sizes[Math.floor(0.98 * (sizes.length - 1))]
    this.ground = new OffscreenCanvas(SIDE, SIDE)
    const style = getComputedStyle(document.documentElement)
    const [faint, line] = ["--faint", "--line"].map((name) => style.getPropertyValue(name))
    this.colour = style.getPropertyValue("--fee")
    const pen = Object.assign(this.ground.getContext("2d"), { fillStyle: line, font: "20px system-ui, sans-serif" })
    pen.fillRect(0, SIDE / 2 - 1, SIDE, 2)
    pen.fillRect(SIDE / 2 - 1, 0, 2, SIDE)
    pen.fillStyle = faint
    if (!this.reach) return void pen.fillText("No Q and U in these files", 30, 130)
    pen.fillText("Q", SIDE - 22, SIDE / 2 - 8)
    pen.fillText("U", SIDE / 2 + 8, 22)
    pen.fillText(`±${this.reach.toPrecision(2)} Jy`, 6, SIDE - 8)
    pen.globalAlpha = 0.3
    for (let index = 0; index < q.length; index += Math.ceil(q.length / 3000)) if (q[index] !== null) pen.fillRect(...this.#at(index), 2, 2)
  }

  #at(index) {
    return [(SIDE / 2) * (1 + this.q[index] / this.reach), (SIDE / 2) * (1 - this.u[index] / this.reach)]
  }

  draw(index) {
    const pen = this.element.getContext("2d")
    pen.reset()
    pen.drawImage(this.ground, 0, 0)
    if (!this.reach || this.q[index] === null) return
    Object.assign(pen, { strokeStyle: this.colour, fillStyle: this.colour, lineWidth: 3, lineCap: "round" })
    pen.arc(...this.#at(index), 7, 0, 7)
    pen.fill()
    for (let at = index; at > Math.max(0, index - TRAIL) && !this.holes(at) && this.q[at - 1] !== null; at--) {
      pen.globalAlpha = 1 - (index - at) / TRAIL
      pen.beginPath()
      pen.moveTo(...this.#at(at))
      pen.lineTo(...this.#at(at - 1))
      pen.stroke()
    }
  }
}
