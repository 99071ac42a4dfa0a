// The browser's end of player.py: a movie whose frames come from the server, and which reports what it shows.

import { DECADES, HELD_PEAK_DECADES } from "./canvas.js"
import { Life, toggle } from "./dom.js"
import { FluidPanel } from "./fluid.js"
import { FrameStore } from "./frames.js"
import { attentionToggle } from "./lightbox.js"
import { bindKeys, Movie } from "./movie.js"
import { Outlines } from "./outlines.js"

const SIZE = 640 // pixels a side, at most
const BLUR = 20 // μas
const WIDEST_BLUR = 100
const REPORT_EVERY = 250 // milliseconds
const RANGE_KEYS = ["c", "a", "r", "s", "e", "z"] // pages/movie/page.py acts on them.

export function render({ model, ended, isShown, send, receive, watch }) {
  const life = new Life(ended, isShown)
  const held = { ...model.held }
  const movie = new Movie(JSON.parse(model.movie), life, held)
  const { playback } = movie
  const fluid = new FluidPanel(movie, held)
  const outlines = new Outlines(movie, life)

  /** Fetch the frames afresh in the look that `held` asks for. */
  function restock() {
    const look = {
      size: SIZE,
      blur: Math.min(held.blur / (model.scale?.angle ?? 1), WIDEST_BLUR),
      polarization: Number(held.evpa),
      decades: held.peak ? HELD_PEAK_DECADES : DECADES,
    }
    playback.store?.want([])
    playback.store = new FrameStore({ look, arrived: () => playback.schedule() })
    movie.setLook({ peak: held.peak, ticks: held.evpa })
    fluid.retrace()
    playback.schedule()
  }

  /** Tell the server what has changed. The time is told only at rest. */
  function report() {
    if (!playback.playing && playback.shown >= 0) held.t = playback.shown > 0 ? movie.time : null
    if (movie.cursors.limits) [held.zoom_start, held.zoom_end] = movie.cursors.zoom()
    Object.assign(held, { rate: playback.rate, large_qu: movie.largeQu }, fluid.settings())
    if (Object.keys(held).some((name) => held[name] !== model.held[name])) model.held = { ...held }
  }

  /** Return a switch that sets one of `held` to `valueWhen(on)`. */
  function lookToggle(name, text, title, valueWhen) {
    const button = toggle(text, title, (on) => {
      held[name] = valueWhen(on)
      button.set(Boolean(held[name]))
      restock()
      report()
    })
    button.set(Boolean(held[name]))
    return button
  }

  function takeMarks() {
    playback.partners = model.partners
    playback.span = model.span
    movie.events = model.events
    playback.schedule()
  }

  function takeOutlines() {
    outlines.restart(held.outline && Boolean(model.outlined))
  }

  function takeMovie() {
    movie.load(JSON.parse(model.movie))
    takeOutlines()
  }

  /** Tell the server of a key, with the time and the range that were on screen as it was pressed. */
  function tellKey({ key, shiftKey = false }) {
    const time = playback.playing ? movie.time : playback.times[playback.frame]
    send({ key: key.toLowerCase(), shift: shiftKey, time, span: playback.span })
  }

  const outline = toggle("Outline", "The cavity of each FEE frame (O)", (on) => {
    held.outline = on
    takeOutlines()
    report()
  })
  outline.set(held.outline)
  bindKeys(life, { o: () => outline.click(), ...Object.fromEntries(RANGE_KEYS.map((key) => [key, tellKey])) })

  const attention = attentionToggle(movie.canvas, () => {
    movie.play(false)
    fluid.leaveFrame()
    return playback.items[playback.shown]
  })
  fluid.onRetrace = attention.reset
  movie.onLeave = () => {
    attention.reset()
    fluid.leaveFrame()
  }
  restock()
  fluid.offer(model.fluid)
  takeMarks()
  takeOutlines()
  movie.awaitsPlots = !model.scale
  if (model.scale) movie.setScale(model.scale)
  watch("outlined", takeOutlines)
  watch("scale", () => {
    movie.awaitsPlots = false
    movie.setScale(model.scale)
    if (held.blur) restock()
  })
  watch("movie", takeMovie)
  watch("fluid", () => fluid.offer(model.fluid))
  watch("partners", takeMarks)
  watch("events", takeMarks)
  watch("span", takeMarks)
  receive(({ key, seek, scroll }) => {
    if (key) return tellKey({ key })
    movie.seek(seek)
    if (scroll) window.scrollTo({ top: 0, behavior: "smooth" })
  })
  life.every(REPORT_EVERY, report)
  life.on("fee-leave", () => movie.play(false))
  ended.addEventListener("abort", () => {
    playback.store.want([])
    playback.fluidStore?.want([])
  })

  const peakWhen = (on) => (on && movie.painted?.peak) || null
  return movie.build(
    lookToggle("peak", "Fixed peak", "Hold this frame's peak, instead of each frame's own", peakWhen),
    lookToggle("evpa", "EVPA", "Polarization ticks", (on) => on),
    lookToggle("blur", `${BLUR} μas blur`, "As the Event Horizon Telescope resolves it", (on) => (on ? BLUR : 0)),
    outline,
    attention,
    fluid.button,
  )
}
