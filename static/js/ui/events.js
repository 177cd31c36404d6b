/** Handles an event on whatever matches `selector`, now or after a swap. */
export function on(type, selector, handler, options) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handler(element, event);
  }, options);
}

/** Runs `setUp` on whatever matches `selector`, as the page loads and as htmx adds it. */
export function each(selector, setUp) {
  htmx.onLoad((root) => {
    if (root.matches?.(selector)) setUp(root);
    root.querySelectorAll?.(selector).forEach(setUp);
  });
}
