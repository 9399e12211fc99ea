import { type Hit, literally } from '../../model/search.ts';

/** Scrolls to a search hit inside the element that draws its part, and marks it. */
export function showHit(element: Element, { query, ordinal }: Hit): void {
  const matches: Range[] = [];
  const texts = document.createTreeWalker(element.querySelector('.body') ?? element, NodeFilter.SHOW_TEXT);
  for (let node = texts.nextNode(); node && matches.length <= ordinal; node = texts.nextNode()) {
    for (const { index, 0: match } of node.nodeValue?.matchAll(literally(query)) ?? []) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + match.length);
      matches.push(range);
    }
  }
  // What is drawn is not quite what was searched: Markdown loses its marks, and long output its middle.
  const match = matches[ordinal] ?? matches.at(-1);
  CSS.highlights.set('hit', new Highlight(...(match ? [match] : [])));
  (match?.startContainer.parentElement ?? element).scrollIntoView({ block: 'center' });
}
