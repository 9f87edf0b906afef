// The PDF's layout, after GB/T 9704. All text arrives as JSON strings, which Typst never reads as markup.
#let report = json("report.json")
#let size = report.type.pairs().map(((name, points)) => (name, points * 1pt)).to-dict()
#let chinese = report.language == "zh"
#let (red, grey) = (rgb("#D0121B"), rgb("#555555"))
#let sans = "Noto Sans SC"
#let serif = if chinese { "Noto Serif SC" } else { ("Libertinus Serif", "Noto Serif SC") }

// Lines of one fixed pitch, as in the Word document.
#let lines(points, pitch: auto, ..style, body) = {
  let spare = (if pitch == auto { 1.4 * points } else { pitch }) - points
  text(size: points, top-edge: 0.86 * points + spare / 2, bottom-edge: -0.14 * points - spare / 2, ..style, body)
}
#let prose(..style, body) = par(
  first-line-indent: (amount: if chinese { 2 * size.body } else { 0pt }, all: true),
  justify: chinese,
  lines(size.body, pitch: size.pitch, ..style, body),
)

#set document(title: report.title, author: report.issuer)
#set text(font: serif, lang: report.language, size: size.body)
#set par(leading: 0pt, spacing: 0pt)
#set block(spacing: 0pt, width: 100%)
#set page(
  paper: "a4",
  margin: (top: report.margins.first() * 1mm, bottom: report.margins.last() * 1mm, left: 28mm, right: 26mm),
  footer-descent: 6mm,
  footer: context {
    let n = counter(page).get().first()
    align(if calc.odd(n) { right } else { left }, text(size: calc.min(size.body, 14pt), "— " + str(n) + " —"))
  },
)
#let heading-style = if chinese { (font: sans, weight: "regular") } else { (weight: "bold") }
#show heading: it => block(sticky: true, above: 2 * size.gap, below: 0pt, prose(..heading-style, it.body))

// A long file name may break anywhere, or it would run out of its column.
#show table.cell: it => {
  show regex("[A-Za-z0-9]*[_/][A-Za-z0-9_./-]{8,}"): name => name.text.clusters().map(box).join()
  it
}

#let labelled(element) = text(font: sans, stroke: 0.02em + black, element.label) + element.text
#let caption(words) = align(center, lines(size.small, font: sans, words))
#let rules(element) = table(
  columns: element.widths.map(share => share * 1fr),
  align: (x, _) => (left: left, center: center, right: right).at(element.aligns.at(x)) + horizon,
  inset: (x: 5pt, y: 2.5pt),
  stroke: (_, y) => if y > 0 and element.style == "table" { (top: 0.3pt + rgb("#BBBBBB")) },
  table.header(table.hline(stroke: 1pt), ..element.rows.first().map(cell => lines(size.table, font: sans, cell))),
  ..element.rows.slice(1).enumerate().map(((y, row)) => row.map(cell => table.cell(
    breakable: false,
    if element.style == "figures" and y == 0 { lines(size.quote, font: sans, cell) } else { lines(size.table, cell) },
  ))).flatten(),
  table.hline(stroke: 1pt),
)

#block(below: 6pt, align(center, lines(size.masthead, fill: red, stroke: 0.025em + red, report.masthead)))
#block(stroke: (bottom: 1.75pt + red), inset: (bottom: 2pt), lines(size.quote, report.issuer + h(1fr) + report.date))
#block(above: 10pt, below: 6pt, align(center, lines(size.title, stroke: 0.02em + black, report.title)))

#for (index, element) in report.elements.enumerate() {
  let style = element.style
  if style == "heading" {
    heading(level: 1, element.text)
  } else if style == "annex" {
    pagebreak(weak: true)
    heading(level: 1, element.text)
  } else if style == "lead_in" {
    block(sticky: true, prose(labelled(element)))
  } else if style == "subheading" {
    heading(level: 2, text(font: serif, weight: "regular", stroke: 0.015em + black, element.text))
  } else if style == "body" {
    block(below: size.gap, prose(labelled(element)))
  } else if style == "quote" {
    block(sticky: true, inset: (left: 2 * size.body), lines(size.quote, pitch: 1.55 * size.quote, element.text))
  } else if style == "source" {
    block(below: 4pt, align(right, lines(size.small, fill: grey, element.text)))
  } else if style == "note" {
    block(below: 4pt, lines(size.small, fill: grey, element.text))
  } else if style == "image" {
    block(above: 6pt, below: 4pt, breakable: false, {
      image(element.file, width: 100%, alt: element.caption)
      caption(element.caption)
      if element.note != "" { block(above: 4pt, lines(size.small, fill: grey, element.note)) }
    })
  } else {
    if element.caption != "" { block(above: 6pt, below: 4pt, sticky: true, caption(element.caption)) }
    let has-note = report.elements.at(index + 1, default: element).style == "note"
    block(above: 4pt, below: 8pt, breakable: not element.whole, sticky: element.whole and has-note, rules(element))
  }
}
