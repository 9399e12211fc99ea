import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

const UNMEASURED_PX = 240;

/** Tells whether an element is within a screen of the conversation's viewport, now and as that changes. */
export function watchNearness(element: Element, tell: (isNear: boolean) => void): () => void {
  const observer = new IntersectionObserver((entries) => tell(entries.at(-1)?.isIntersecting ?? false), {
    root: element.closest('.turns'),
    rootMargin: '100% 0px',
  });
  observer.observe(element);
  return () => observer.disconnect();
}

/** Draws its content only while near the viewport, and holds its place otherwise. */
export function NearViewport({ isPinned, children }: { isPinned: boolean; children: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  const [heldHeight, setHeldHeight] = useState(isPinned ? undefined : UNMEASURED_PX);

  useEffect(() => {
    const element = box.current;
    if (!element) return;
    if (isPinned) return setHeldHeight(undefined);
    return watchNearness(element, (isNear) => {
      const isInUse =
        element.contains(document.activeElement) || document.getSelection()?.containsNode(element, true);
      setHeldHeight(isNear || isInUse ? undefined : element.getBoundingClientRect().height);
    });
  }, [isPinned]);

  const isDrawn = isPinned || heldHeight === undefined;
  return (
    <div ref={box} style={{ height: isDrawn ? '' : `${heldHeight}px` }}>
      {isDrawn && children}
    </div>
  );
}
