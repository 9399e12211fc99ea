import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

const UNMEASURED_PX = 240;

/** Draws its content only while within a screen of the viewport, and holds its place otherwise. */
export function NearViewport({ startsNear, children }: { startsNear: boolean; children: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  const [heldHeight, setHeldHeight] = useState(startsNear ? undefined : UNMEASURED_PX);

  useEffect(() => {
    const element = box.current;
    if (!element) return;
    const observer = new IntersectionObserver(
      (entries) => {
        const isInUse =
          element.contains(document.activeElement) || document.getSelection()?.containsNode(element, true);
        const isNeeded = entries.at(-1)?.isIntersecting || isInUse;
        setHeldHeight(isNeeded ? undefined : element.getBoundingClientRect().height);
      },
      { root: element.closest('.turns'), rootMargin: '100% 0px' },
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  return (
    <div ref={box} style={{ height: heldHeight === undefined ? '' : `${heldHeight}px` }}>
      {heldHeight === undefined && children}
    </div>
  );
}
