const NEAR_END_PX = 24;

/** Keeps the end in sight as content grows, except for a reader who has scrolled up or selected text. */
export function followEnd(scroller: HTMLElement): () => void {
  let isFollowing = true;
  let lastTop = 0;

  function notePosition(): void {
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) isFollowing = true;
    else if (scrollTop < lastTop) isFollowing = false;
    lastTop = scrollTop;
    // The browser's own anchoring holds a reader's place, but would fight with following.
    scroller.classList.toggle('following', isFollowing);
  }

  const observer = new ResizeObserver(() => {
    notePosition();
    const selection = document.getSelection();
    const isSelecting = selection?.type === 'Range' && scroller.contains(selection.anchorNode);
    if (!isFollowing || isSelecting) return;
    scroller.scrollTop = scroller.scrollHeight;
    lastTop = scroller.scrollTop;
  });
  for (const element of [scroller, ...scroller.children]) observer.observe(element);
  scroller.addEventListener('scroll', notePosition, { passive: true });
  return () => {
    observer.disconnect();
    scroller.removeEventListener('scroll', notePosition);
  };
}
