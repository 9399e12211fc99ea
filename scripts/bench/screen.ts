import type { Page } from 'playwright-core';

/**
 * Starts watching the editor and every webview in it. The result resolves to the time of the first frame
 * in which an element that matches the selector holds the text.
 */
async function watchFor(page: Page, selector: string, text: string): Promise<() => Promise<number>> {
  const watch = await page.evaluateHandle(
    ([selector, text]) => {
      const shows = (root: Document | null): boolean =>
        root !== null &&
        ([...root.querySelectorAll(selector)].some((each) => each.textContent?.includes(text)) ||
          [...root.querySelectorAll('iframe')].some((frame) => shows(frame.contentDocument)));
      const { promise, resolve } = Promise.withResolvers<number>();
      const look = () => (shows(document) ? resolve(Date.now()) : requestAnimationFrame(look));
      look();
      return { promise };
    },
    [selector, text] as const,
  );
  return () => watch.evaluate(({ promise }) => promise);
}

/** How long it takes from `act` until the text shows. `act` may return the time at which it really began. */
export async function timeToShow(page: Page, selector: string, text: string, act: () => Promise<unknown>) {
  const shownAt = await watchFor(page, selector, text);
  const calledAt = Date.now();
  const beganAt = await act();
  return (await shownAt()) - (typeof beganAt === 'number' ? beganAt : calledAt);
}

/** Starts recording the page's tasks of over 50 ms. The result gives the longest so far, or 0. */
export async function watchLongTasks(page: Page): Promise<() => Promise<number>> {
  const durations = await page.evaluateHandle(() => {
    const seen: number[] = [];
    const observer = new PerformanceObserver((list) =>
      seen.push(...list.getEntries().map((task) => task.duration)),
    );
    observer.observe({ type: 'longtask' });
    return seen;
  });
  return () => durations.evaluate((seen) => Math.max(0, ...seen));
}

export async function heapMegabytes(page: Page): Promise<number> {
  const inspector = await page.context().newCDPSession(page);
  for (let pass = 0; pass < 3; pass++) await inspector.send('HeapProfiler.collectGarbage');
  return (await inspector.send('Runtime.getHeapUsage')).usedSize / 1e6;
}
