/**
 * The second click of a double click would do a button's work twice, or land unread on the button that took
 * its place: Stop after Continue, the next request's Allow. A fold only opens and closes, and takes every click.
 */
export function ignoreSecondClick(event: MouseEvent): void {
  const isOnAction = event.target instanceof Element && event.target.closest('button:not([aria-expanded])');
  if (event.detail > 1 && isOnAction) event.stopPropagation();
}
