// A movie with its controls, its Q-U trail and its cursors. player.js puts it on a page, and embedded.js in a notebook.

import { FrameCanvas } from "./canvas.js"
import { Cursors } from "./cursors.js"
import { h, menu, symbols, toggle } from "./dom.js"
import { Loops } from "./loops.js"
import { Playback } from "./playback.js"

const RATES = [5, 10, 15, 30, 60]
const LONG_STEP = 10 // frames
const UNITS_OF_TIME = [
  { name: "yr", seconds: 86400 * 365.25 },
  { name: "d", seconds: 86400 },
  { name: "h", seconds: 3600 },
  { name: "min", seconds: 60 },
  { name: "s", seconds: 1 },
]

/** Bind hotkeys as `Life.keys` does, and in menus too, which keep the focus after a choice. */
export function bindKeys(life, keys, repeating = []) {
  life.keys(keys, repeating)
  life.on("keydown", (event) => {
    const key = event.key?.toLowerCase()
    const modified = event.ctrlKey || event.metaKey || event.altKey
    const menu = event.composedPath()[0]
    if (!keys[key] || modified || menu.localName !== "select" || !life.isShown()) return
    event.preventDefault()
    if (!event.repeat || repeating.includes(key)) keys[key](event)
  })
}

export class Movie {
  canvas = new FrameCanvas({ main: true })
  cursors = new Cursors()
  events = [] // the time at which each starts
  painted = null // the frame of the movie that is on the main canvas, or that a substitute covers
  screen = h(".screen", this.canvas.element) // It holds the main canvas, and whatever plays beside it.
  onLeave = () => {} // It is called as the movie goes from one frame to another.
  onFrame = () => {} // It is called with the index of each frame that is painted.
  onShow = () => {} // It is called with the item on screen, at each refresh that shows one.
  awaitsPlots = false // whether the plots on the page still show another movie
  largeQu = false // whether the Q-U plane is beside the image, at its size
  #substitute = null
  #outlines = {}
  #pictures = h(".pictures", this.screen)
  #below = h(".row.top")
  #overlay = new FrameCanvas()
  #overlayPainted = null
  #loops = new Loops()
  #movie
  #scale = { time: 1, unit: "", seconds: 0, angle: 1 } // Its unit is empty while times are on the movie's own clock.
  #elapsed = false // whether the clock shows elapsed time in physical units
  #button = h("button.primary.play.repeats", { onclick: () => this.play(), title: "Play or pause (Space)" })
  #slider = h("input.gap", { type: "range", "aria-label": "Frame", oninput: () => this.#slide() })
  #clock = h("b.clock", { "data-testid": "clock" })
  #counter = h("span.faint.counter")

  /** `movie` is what `movie_data` of player.py returns. It opens paused at the time `t`, or else at its start. */
  constructor(movie, life, { t, rate, large_qu = false }) {
    this.playback = new Playback(life, (index) => this.#show(index))
    this.playback.rate = rate
    this.largeQu = large_qu
    this.canvas.options.scale = true
    this.#overlay.canvas.dataset.testid = "overlay"
    this.#overlay.element.classList.add("inset")
    this.canvas.element.append(this.#overlay.element)
    this.load(movie, t ?? movie.times[0])
    this.#labelButton()
    const step = (event) => (event.shiftKey ? LONG_STEP : 1)
    const keys = {
      " ": () => this.play(),
      arrowright: (event) => this.#step(step(event)),
      arrowleft: (event) => this.#step(-step(event)),
      "]": () => this.#jump(1),
      "[": () => this.#jump(-1),
    }
    bindKeys(life, keys, ["arrowright", "arrowleft"])
    life.on("fee-seek", ({ detail }) => this.seek(detail))
    life.on("fee-zoom", () => requestAnimationFrame(() => this.cursors.move(this.time)))
    life.every(400, () => this.findPlots())
    life.ended.addEventListener("abort", () => this.cursors.remove())
  }

  /** The time of the frame on screen, or of the one that is about to be. */
  get time() {
    const { times, shown, frame } = this.playback
    return times[shown < 0 ? frame : shown]
  }

  /** Return the player's element, with further `controls` after its own. */
  build(...controls) {
    const rates = [...new Set([...RATES, this.playback.rate])].sort((a, b) => a - b)
    const setRate = (value) => {
      this.playback.rate = Number(value)
    }
    const setUnit = (value) => {
      this.#elapsed = Boolean(value)
      this.#showTime(this.time)
    }
    const units = [
      ["", this.#movie.unit === "t_g" ? "Time" : "Clock"],
      ["elapsed", "Elapsed"],
    ]
    const enlarge = toggle("Large Q-U", "Show the Q-U plane beside the image, at its size", (on) =>
      this.#placeLoops(on),
    )
    enlarge.set(this.largeQu)
    const buttons = h(
      ".row.gap",
      h("button.repeats", { onclick: () => this.#jump(-1), title: "The event before ([)" }, "◂ Event"),
      h("button.repeats", { onclick: () => this.#jump(1), title: "The next event (])" }, "Event ▸"),
      menu(
        "Frames a second",
        rates.map((rate) => [rate, `${rate} fps`]),
        setRate,
        this.playback.rate,
      ),
      this.#movie.seconds > 0 && menu("Time", units, setUnit),
      controls,
      enlarge,
    )
    this.#below.append(buttons)
    this.#placeLoops(this.largeQu)
    return h(
      ".player.stack",
      this.#pictures,
      h(".row", this.#button, this.#slider, this.#counter, this.#clock),
      this.#below,
    )
  }

  /** Take the frames of the movie, of which there may be more than before, and stay at the same time. */
  load(movie, time = this.time) {
    this.#movie = movie
    this.painted = null
    this.#mark()
    this.#loops.load(movie)
    this.playback.load(movie, time)
    this.#slider.max = movie.items.length - 1
    this.#slider.value = this.playback.frame
  }

  /** Set options of both canvases. */
  setLook(options) {
    this.canvas.set(options)
    this.#overlay.set(options)
  }

  /** Take the outlines to draw, by item. */
  setOutlines(outlines) {
    this.#outlines = outlines
    this.canvas.set({ outline: this.#outlineOf(this.playback.shown) })
  }

  /** Show times and angles for another source, by the factors of `scale_data` in player.py. */
  setScale(scale) {
    this.#scale = scale
    this.canvas.set({ angleFactor: scale.angle })
    if (this.playback.shown >= 0) this.#showTime(this.time)
  }

  /** Show another `frame` with a `mark` in place of the movie's own. Null brings the movie's own back. */
  substitute(substitute) {
    this.#substitute = substitute
    this.painted = null
    this.#mark()
    this.playback.schedule()
  }

  seek(time) {
    this.playback.seek(this.playback.nearest(time))
  }

  play(on = !this.playback.playing) {
    if (on) this.playback.play()
    else this.playback.pause()
    this.#labelButton()
  }

  /** Put cursors on the plots that are there. New plots without a zoom slide to a time that was sought. */
  findPlots() {
    if (this.awaitsPlots) return
    const before = this.cursors.limits
    this.cursors.find()
    const { limits } = this.cursors
    if (limits && limits !== before && this.playback.frame > 0 && this.cursors.zoom()[0] === null) {
      this.#follow(this.time)
    }
    this.cursors.move(this.time)
  }

  #outlineOf(index) {
    return this.#substitute ? null : this.#outlines[this.playback.items[index]]
  }

  #placeLoops(large) {
    this.largeQu = large
    if (large) this.#pictures.append(this.#loops.element)
    else this.#below.prepend(this.#loops.element)
    this.#loops.setLarge(large)
    this.#loops.draw(this.playback.frame)
  }

  #slide() {
    this.playback.seek(Number(this.#slider.value))
  }

  #step(frames) {
    this.play(false)
    this.playback.seek(this.playback.frame + frames)
  }

  #jump(direction) {
    const { playback } = this
    const starts = this.events.map((time) => playback.nearest(time))
    const next = starts.find((index) => index > playback.frame)
    const previous = starts.findLast((index) => index < playback.frame)
    const target = direction > 0 ? next : previous
    if (target !== undefined) playback.seek(target)
  }

  #mark() {
    const words = [this.#movie.synthetic && "synthetic", this.#substitute?.mark].filter(Boolean)
    this.canvas.mark.textContent = words.join(", ")
    this.canvas.mark.hidden = !words.length
  }

  #labelButton() {
    const { playing } = this.playback
    this.#button.textContent = playing ? "❚❚" : "▶"
    this.#button.ariaLabel = playing ? "Pause" : "Play"
  }

  #follow(time) {
    this.cursors.follow(time, this.playback.playing ? 0.05 : 0.5, this.playback.times)
  }

  #show(index) {
    const { playback } = this
    const { items, times, store, shown } = playback
    this.#showOverlay(index)
    this.onShow(items[index])
    const frame = store.get(items[index])
    if (frame === this.painted && index === shown) return
    if (index !== shown && shown >= 0) {
      this.onLeave()
      this.#follow(times[index])
    }
    if (!playback.playing) setTimeout(() => playback.schedule(), 30) // Its neighbours are fetched once it is painted.
    this.painted = frame
    this.canvas.options.outline = this.#outlineOf(index)
    this.canvas.show(items[index], this.#substitute?.frame ?? frame)
    this.cursors.move(times[index])
    this.#loops.draw(index)
    this.onFrame(index)
    this.#slider.value = index
    this.#counter.textContent = `${index + 1} / ${items.length}`
    this.#showTime(times[index])
  }

  #showOverlay(index) {
    const { partners, store } = this.playback
    const item = partners[index]
    const frame = store.get(item)
    this.#overlay.element.hidden = !partners.length
    if (!frame) this.#overlay.say(item ? "" : "No frame at this time")
    else if (frame !== this.#overlayPainted) this.#overlay.show(item, frame)
    this.#overlayPainted = frame
  }

  #showTime(time) {
    const { times, unit, cadence } = this.#movie
    const scale = this.#scale
    const seconds = scale.seconds || this.#movie.seconds
    let text = unit ? `t = ${time.toFixed(cadence < 1 ? 3 : 0)} ${unit}` : `${this.#movie.clock} ${time}`
    if (scale.unit) {
      const decimals = cadence ? Math.max(0, Math.ceil(-Math.log10(cadence * scale.time))) : 2
      text = `t = ${(time * scale.time).toFixed(decimals)} ${scale.unit}`
    }
    if (this.#elapsed) {
      const length = (times.at(-1) - times[0]) * seconds
      const fitting = UNITS_OF_TIME.find((each) => length >= 2 * each.seconds) ?? UNITS_OF_TIME.at(-1)
      text = `+${(((time - times[0]) * seconds) / fitting.seconds).toFixed(2)} ${fitting.name}`
    }
    this.#clock.replaceChildren(...symbols(text))
  }
}
