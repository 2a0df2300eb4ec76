// Marked kana, such as ハ'シ, drawn with a hook where the pitch falls.

import { html } from "./dom.js";

const NUCLEUS = /([ァ-ヴー][ァィゥェォャュョヮ]?')/;

export const isNucleus = (mora) => Boolean(mora?.endsWith("'"));
export const unmarked = (mora) => mora.replace("'", "");

/** `role` is "heard" or "expected". */
export function kana(marked, role = "heard") {
  const mark = () => html("span", { class: "unseen" }, "'"); // for copying, and screen readers
  const hooked = (mora) => html("span", { class: "nucleus" }, unmarked(mora), mark());
  const parts = marked.split(NUCLEUS).map((part, index) => (index % 2 ? hooked(part) : part));
  return html("span", { class: `kana ${role}`, lang: "ja" }, parts);
}
