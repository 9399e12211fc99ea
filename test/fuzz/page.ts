// The page's code asks for this as it loads.
globalThis.acquireVsCodeApi = () => ({});
