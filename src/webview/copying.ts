import { revealHidden } from '../common/text.ts';

/** Invisible, and so on the page only where this file has put it. */
const LITERALLY = '\u2060';
const LOOKS_REVEALED = /‹(?=U\+[\dA-F]{4,6}›)/g;
const REVEALED = /‹\u2060|‹U\+((?:10|[\dA-F])?[\dA-F]{4})›/g;

/** Looks as `revealHidden` does, but `asWritten` can tell a revealed character from text that only reads like one. */
export const revealForCopying = (text: string): string =>
  text.split(LOOKS_REVEALED).map(revealHidden).join(`‹${LITERALLY}`);

/** Undoes `revealForCopying`. */
export const asWritten = (shown: string): string =>
  shown.replace(REVEALED, (_, code) => (code ? String.fromCodePoint(Number.parseInt(code, 16)) : '‹'));

/** Makes a selection that is copied or dragged out of the page hold the text as it was written. */
export function keepCopiesExact(): void {
  document.addEventListener('copy', (event) => {
    if (putSelection(event, event.clipboardData)) event.preventDefault();
  });
  document.addEventListener('dragstart', (event) => putSelection(event, event.dataTransfer));
}

/** Returns false where the browser's own copy, which also has the formatting, is exact. */
function putSelection({ target }: Event, data: DataTransfer | null): boolean {
  const selection = getSelection();
  const isInField = target instanceof HTMLTextAreaElement || target instanceof HTMLInputElement;
  if (!data || !selection || selection.isCollapsed || isInField) return false;
  const range = selection.getRangeAt(0);
  const around = range.commonAncestorContainer;
  // Long code is drawn in sheets, between which the browser would put line breaks.
  const isCode = Boolean((around instanceof Element ? around : around.parentElement)?.closest('pre'));
  const shown = isCode ? range.toString() : selection.toString();
  const text = asWritten(shown);
  // The browser copies a no-break space as a plain one.
  if (!isCode && text === shown && !text.includes('\u00a0')) return false;
  data.clearData();
  data.setData('text/plain', text);
  return true;
}
