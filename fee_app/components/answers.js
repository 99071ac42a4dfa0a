// The answers, with their keys.

export const ANSWERS = [
  { label: "fee", key: "F", text: "FEE" },
  { label: "non-fee", key: "N", text: "non-FEE" },
  { label: "unsure", key: "U", text: "Unsure" },
  { label: "bad-image", key: "X", text: "Bad image" },
  { label: "later", key: "Space", text: "Later" },
]

export const wordFor = (label) => ANSWERS.find((answer) => answer.label === label)?.text ?? ""
