import { h, symbols } from "./dom.js"

export function render({ model, send }) {
  const { head, numeric, rows, shades, more, clickable, tallest } = model.content
  const kind = (column) => (numeric[column] ? ".number" : "")
  const cell = (text, row, column) => {
    const element = h(`td${kind(column)}${text.length > 30 ? ".long" : ""}`, symbols(text))
    const shade = shades?.[row][column]
    if (shade) element.style.background = `color-mix(in srgb, var(${shade > 0 ? "--fee" : "--calm"}) ${60 * Math.abs(shade)}%, transparent)`
    if (clickable) element.onclick = () => send({ row, column })
    return element
  }
  const table = h(
    clickable ? "table.clickable" : "table",
    h("thead", h("tr", head.map((name, column) => h(`th${kind(column)}`, symbols(name))))),
    h("tbody", rows.map((texts, row) => h("tr", texts.map((text, column) => cell(text, row, column))))),
  )
  const box = h(".scroller", table, more > 0 && h("p.faint", `${more.toLocaleString()} more rows are in the export.`))
  box.style.maxHeight = `${tallest}px`
  return box
}
